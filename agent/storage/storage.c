#include "agent/storage/storage.h"

#include <stdlib.h>
#include <sys/param.h>

#include "agent/storage/digest.h"
#include "agent/storage/inquiry.h"
#include "common/base/clock.h"

enum {
    /* A shorter wait is ordinary I/O. */
    MIN_STALL_MS = 400,
    /* While ranks compute, a search may delay a verdict by this share. */
    SEARCHES_PER_THRESHOLD = 20,
};

struct storage {
    struct stalls stalls;
    struct worker *worker; /* NULL while nothing is blocked */
    int64_t searched_ms;
};

static void *create(const struct scene *scene)
{
    (void)scene;
    return xcalloc(1, sizeof(struct storage));
}

static void forget(struct storage *storage)
{
    stalls_clear(&storage->stalls);
    worker_destroy(storage->worker);
    storage->worker = NULL;
}

static void destroy(void *state)
{
    forget(state);
    free(state);
}

/* The scouts may compute for long while another rank is blocked, so all ranks
 * are searched whether or not all are watched. */
static void search(struct storage *storage, const struct scene *scene,
                   const Pb__Report *report)
{
    const struct config *config = scene->setup->config;
    int64_t now_ms = clock_now_ms();
    int64_t gap_ms = now_ms - storage->searched_ms;

    /* Only time that was observed counts. */
    if (gap_ms > config->detect.stale_after_ms + config->agent.interval_ms)
        stalls_clear(&storage->stalls);
    /* A world without MPI raises no alarm. */
    if (scene->last || report->pause != PB__PAUSE__NONE ||
        (!report->uses_mpi && !report->has_round) ||
        (int64_t)report->still_ms < config->agent.interval_ms / 2) {
        stalls_clear(&storage->stalls);
    } else if ((scene->watches_all && !scene->rests) ||
               storage->stalls.count > 0 ||
               gap_ms >= config->detect.io_after_ms / SEARCHES_PER_THRESHOLD) {
        stalls_update(&storage->stalls, scene->roster, now_ms);
        storage->searched_ms = now_ms;
    }
}

static void report_storage(void *state, const struct scene *scene,
                           Pb__Report *report, struct arena *arena)
{
    struct storage *storage = state;
    struct inquiry inquiry = {
        .scene = scene, .arena = arena, .in_full = report->has_round};
    Pb__Stall **found = NULL;
    size_t count = 0;

    probe_sweep();
    search(storage, scene, report);
    if (storage->stalls.count == 0) {
        forget(storage);
        return;
    }
    if (!storage->worker)
        storage->worker = worker_create(scene->setup->worker_program,
                                        scene->sighting->job.uid);
    inquiry.worker = storage->worker;
    inquiry.deadline_ms = clock_now_ms() + PROBE_WAIT_MS;
    for (size_t i = 0; i < storage->stalls.count; i++) {
        struct stall *stall = storage->stalls.list[i];
        Pb__Stall *facts =
            storage->searched_ms - stall->since_ms >= MIN_STALL_MS
                ? inquire(&inquiry, stall)
                : NULL;

        if (!facts)
            continue;
        ARENA_APPEND(arena, found, count, facts);
        report->has_io_ms |= facts->has_stalled_ms;
        report->io_ms = MAX(report->io_ms, facts->stalled_ms);
    }
    if (report->has_round)
        digest_stalls(found, count, report, arena);
}

const struct sense storage_sense = {create, destroy, report_storage};
