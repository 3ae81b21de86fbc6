#include "agent/calls/account.h"

#include <stdlib.h>
#include <sys/param.h>

#include "agent/calls/turns.h"
#include "agent/calls/waits.h"
#include "common/base/hash.h"
#include "common/rankset.h"
#include "common/wire/codec.h"

/* One rank, as it is being described. */
struct reading {
    const struct rank *rank;
    struct board *board;
    uint64_t torn;
    int64_t fresh_ms;
    struct arena *scratch;
    Pb__Wait *waits[BOARD_THREADS];
    int32_t tids[BOARD_THREADS]; /* of those */
    size_t count;
};

static int64_t long_ms(const struct scene *scene)
{
    return scene->setup->config->detect.blocked_after_ms / 2;
}

/* NULL if the thread has moved since its pulse was taken. */
static const struct beat *steady_beat(const struct reading *reading,
                                      size_t slot)
{
    const struct board_thread *thread = &reading->board->threads[slot];
    const struct beat *beat = pulse_find(&reading->rank->pulse, thread->tid);

    if (!beat || reading->torn >> slot & 1 ||
        beat->last.completed != thread->completed ||
        beat->last.in_call !=
            snapshot_in_call(thread,
                             &reading->board->calls[thread->current.call]))
        return NULL;
    return beat;
}

/* A thread that computes may poll now and then, to keep messages moving. */
static bool only_polls(const struct reading *reading, const struct beat *beat)
{
    const struct rank *rank = reading->rank;

    if (!beat || !beat_polls(beat))
        return false;
    for (size_t i = 0; i < rank->thread_count; i++) {
        if (rank->threads[i].inner_tid == beat->last.tid &&
            thread_activity(&rank->threads[i], reading->fresh_ms) ==
                ACTIVITY_POLLING)
            return true;
    }
    return beat->spins;
}

static void describe_thread(struct reading *reading, size_t slot)
{
    const struct board *board = reading->board;
    const struct board_thread *thread = &board->threads[slot];
    const struct beat *beat = steady_beat(reading, slot);
    Pb__Wait *wait;

    if (reading->torn >> slot & 1)
        return;
    if (snapshot_in_call(thread, &board->calls[thread->current.call]))
        wait = wait_in_call(reading->scratch, board, thread);
    else if (only_polls(reading, beat))
        wait = wait_in_loop(reading->scratch, board, thread,
                            thread->empty_polls - beat->first_polls);
    else
        return;
    /* The ring of polls may be ahead of the current call. */
    if (wait->polls && !wait->call[0])
        wait->call = arena_strdup(reading->scratch, beat->last.call);
    wait->held_ms = beat ? (uint64_t)beat_waited_ms(beat) : 0;
    reading->tids[reading->count] = thread->tid;
    reading->waits[reading->count++] = wait;
}

static void describe_outside(struct reading *reading)
{
    const struct board_thread *latest = NULL;
    int64_t held_ms = 0;

    for (size_t i = 0; i < reading->board->thread_count; i++) {
        const struct board_thread *thread = &reading->board->threads[i];
        const struct beat *beat = steady_beat(reading, i);
        int64_t own_ms = beat ? beat->held_ms : 0;

        if (thread->tid && (!latest || own_ms < held_ms)) {
            latest = thread;
            held_ms = own_ms;
        }
    }
    reading->waits[0] = wait_outside(reading->scratch, reading->board,
                                     reading->torn ? NULL : latest);
    reading->waits[0]->held_ms = (uint64_t)held_ms;
    reading->tids[0] = latest ? latest->tid : 0;
    reading->count = 1;
}

static bool has_wait(const struct reading *reading, int32_t tid)
{
    for (size_t i = 0; i < reading->count; i++) {
        if (reading->tids[i] == tid)
            return true;
    }
    return false;
}

/* Whether a thread that has no wait of its own could make a call. */
static bool is_threaded(const struct reading *reading)
{
    const struct rank *rank = reading->rank;

    if (reading->board->flags & BOARD_MORE_THREADS)
        return true;
    if (!(reading->board->flags & BOARD_MULTIPLE))
        return false;
    if (reading->torn || !rank->now.examined || rank->now.too_many_threads)
        return true;
    for (size_t i = 0; i < rank->thread_count; i++) {
        const struct thread *thread = &rank->threads[i];
        enum activity activity = thread_activity(thread, reading->fresh_ms);

        if (!has_wait(reading, thread->inner_tid) &&
            (activity == ACTIVITY_WAITING ||
             !thread_is_inert(thread, activity)))
            return true;
    }
    return false;
}

/* Programs that a launcher starts side by side may each be a world apart. */
static bool is_of_world(const struct board *board, const struct rank *rank,
                        const struct scene *scene)
{
    return board->rank == BOARD_UNKNOWN ||
           ((uint32_t)board->rank == rank->number &&
            (uint32_t)board->size == scene->sighting->size);
}

static void describe_rank(struct reading *reading)
{
    bool threaded;

    for (size_t i = 0; i < reading->board->thread_count; i++)
        describe_thread(reading, i);
    if (reading->count == 0)
        describe_outside(reading);
    threaded = is_threaded(reading);
    for (size_t i = 0; i < reading->count; i++)
        reading->waits[i]->threaded = threaded;
}

static void add_waits(const struct scene *scene, Pb__Calls *calls,
                      struct rankset *ranks, struct arena *arena)
{
    const struct roster *roster = scene->roster;
    struct waits *waits = waits_create(arena, roster->count, long_ms(scene));
    struct turns *turns = turns_create(arena);
    struct board *board = snapshot_create();

    for (size_t i = 0; i < roster->count; i++) {
        const struct rank *rank = roster->ranks[i];
        struct reading reading = {
            .rank = rank, .board = board, .fresh_ms = scene->fresh_ms};

        if (!tap_read(&rank->tap, board, &reading.torn) ||
            !is_of_world(board, rank, scene))
            continue;
        reading.scratch = arena_create();
        describe_rank(&reading);
        if (waits_add(waits, rank->number, reading.waits, reading.count,
                      reading.scratch)) {
            turns_add(turns, rank->number, board, reading.waits, reading.count);
            rankset_add(ranks, rank->number);
        }
        arena_destroy(reading.scratch);
    }
    waits_finish(waits, calls);
    turns_finish(turns, calls);
    free(board);
}

static void add_held(const struct scene *scene, Pb__Calls *calls,
                     struct arena *arena)
{
    struct rankset held = {0};
    uint64_t digest = HASH_START;
    int64_t least_ms = INT64_MAX;

    for (size_t r = 0; r < scene->roster->count; r++) {
        const struct rank *rank = scene->roster->ranks[r];

        for (size_t i = 0; i < rank->pulse.count; i++) {
            const struct beat *beat = &rank->pulse.beats[i];
            int64_t waited_ms = beat_waited_ms(beat);

            if (waited_ms < long_ms(scene))
                continue;
            rankset_add(&held, rank->number);
            digest = hash_number(hash_number(digest, rank->number), i);
            digest = hash_number(digest, beat->last.completed);
            least_ms = MIN(least_ms, waited_ms);
        }
    }
    if (held.range_count == 0)
        return;
    calls->held_ranks = rankset_text(&held, arena);
    calls->has_held_digest = calls->has_held_ms = true;
    calls->held_digest = digest;
    calls->held_ms = (uint64_t)least_ms;
    rankset_clear(&held);
}

static void report_calls(void *state, const struct scene *scene,
                         Pb__Report *report, struct arena *arena)
{
    struct rankset ranks = {0};
    Pb__Calls *calls;

    (void)state;
    for (size_t i = 0; i < scene->roster->count; i++) {
        if (rank_is_counted(scene->roster->ranks[i]))
            rankset_add(&ranks, scene->roster->ranks[i]->number);
    }
    if (ranks.range_count == 0)
        return;
    calls = codec_new(arena, &pb__calls__descriptor);
    add_held(scene, calls, arena);
    if (report->has_round) {
        rankset_clear(&ranks);
        add_waits(scene, calls, &ranks, arena);
    }
    calls->ranks = rankset_text(&ranks, arena);
    rankset_clear(&ranks);
    report->calls = calls;
}

/* Each rank keeps its own pulse, so this sense has no state. */
const struct sense account_sense = {.report = report_calls};
