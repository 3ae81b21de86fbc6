#include "daemon/job/job.h"

#include <stdlib.h>

#include "common/base/arena.h"
#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/wire/codec.h"
#include "daemon/detect/detector.h"
#include "daemon/job/publish.h"
#include "daemon/job/world.h"

struct job *job_create(const Pb__JobKey *key, const struct config *config,
                       const struct job_actions *actions)
{
    struct job *job = xcalloc(1, sizeof(*job));

    job->arena = arena_create();
    job->key = codec_copy(job->arena, &key->base);
    job->config = config;
    job->actions = *actions;
    job->checkpoints = checkpoints_create();
    document_init(&job->document, config->cluster, key);
    job->album = album_create(&job->document);
    return job;
}

static void remove_world(struct job *job, struct live_world *entry)
{
    HASH_DEL(job->worlds, entry);
    world_destroy(entry->world);
    free(entry);
}

void job_destroy(struct job *job)
{
    struct live_world *entry;

    if (!job)
        return;
    album_destroy(job->album);
    entry = job->worlds;
    HASH_CLEAR(hh, job->worlds);
    while (entry) {
        struct live_world *next = entry->hh.next;

        world_destroy(entry->world);
        free(entry);
        entry = next;
    }
    checkpoints_destroy(job->checkpoints);
    document_clear(&job->document);
    arena_destroy(job->arena);
    free(job);
}

json_t *job_activity(struct job *job, int64_t now_ms)
{
    return album_json(job->album, now_ms);
}

const Pb__JobKey *job_key(const struct job *job)
{
    return job->key;
}

const struct document *job_document(const struct job *job)
{
    return &job->document;
}

const struct caption *job_caption(struct job *job)
{
    return document_caption(&job->document);
}

void job_each_world(const struct job *job,
                    void (*visit)(void *owner, struct world *world),
                    void *owner)
{
    for (struct live_world *each = job->worlds; each; each = each->hh.next)
        visit(owner, each->world);
}

void job_put_action(struct job *job, json_t *entry)
{
    document_put_action(&job->document, entry);
}

bool job_has_ended(const struct job *job)
{
    return job->document.ended;
}

void job_describe(struct job *job, const char *node, const Pb__JobStart *start)
{
    if (document_describe(&job->document, node, start))
        publish_soon(job);
}

static void on_ask(void *owner, const char *world, const char *node,
                   uint64_t number, bool gentle)
{
    Pb__Round round = PB__ROUND__INIT;
    struct job *job = owner;

    round.job = job->key;
    round.world = (char *)world;
    round.number = number;
    round.has_gentle = round.gentle = gentle;
    job->actions.ask(job->actions.owner, node, &round);
}

static void on_change(void *owner, Pb__Change change, json_t *incident)
{
    struct job *job = owner;

    if (change != PB__CHANGE__RESOLVED)
        checkpoints_annotate(job->checkpoints, incident, clock_wall_ms());
    publish_change(job, change, incident);
}

static void on_notice(void *job, const char *text)
{
    job_notice(job, text);
}

static void on_events(void *owner, json_t *events)
{
    struct job *job = owner;

    document_add_events(&job->document, events);
    publish_report(job);
}

static struct live_world *find_world(struct job *job, const char *name,
                                     int64_t now_ms)
{
    struct world_actions actions = {on_ask, on_change, on_notice, on_events,
                                    job};
    struct live_world *entry;

    HASH_FIND_STR(job->worlds, name, entry);
    if (entry)
        return entry;
    if (HASH_COUNT(job->worlds) >= JOB_MAX_LIVE_WORLDS) {
        job_notice(job, "This job runs so many parallel programs at once that "
                        "some are not watched.");
        return NULL;
    }
    entry = xcalloc(1, sizeof(*entry));
    entry->world = world_create(name, job->config, &actions, now_ms);
    if (job->frozen)
        world_freeze(entry->world);
    name = world_name(entry->world);
    HASH_ADD_KEYPTR(hh, job->worlds, name, strlen(name), entry);
    return entry;
}

/* NULL if the world has no chart. */
static struct tracker *tracker_of(struct job *job, struct live_world *entry,
                                  int64_t now_ms)
{
    if (!entry->tracker)
        entry->tracker =
            album_track(job->album, world_name(entry->world),
                        detector_roster(world_detector(entry->world)), now_ms);
    return entry->tracker;
}

void job_report(struct job *job, const char *node, const Pb__Report *report,
                int64_t now_ms)
{
    bool comes_back = job->reopened && job_is_done_with(job, report->world);
    struct live_world *entry =
        job->finished ? NULL : find_world(job, report->world, now_ms);

    if (!entry)
        return;
    if (comes_back)
        world_restore(entry->world,
                      json_object_get(job->document.worlds, report->world),
                      job->document.incidents, now_ms);
    checkpoints_report(job->checkpoints, node, report, clock_wall_ms());
    if (world_report(entry->world, node, report, now_ms))
        publish_soon(job);
    if (tracker_of(job, entry, now_ms))
        tracker_report(entry->tracker, node, report);
}

bool job_has_world(const struct job *job, const char *world)
{
    struct live_world *entry;

    HASH_FIND_STR(job->worlds, world, entry);
    return entry != NULL;
}

bool job_is_done_with(const struct job *job, const char *world)
{
    const json_t *summary = json_object_get(job->document.worlds, world);

    return !job_has_world(job, world) &&
           json_is_true(json_object_get(summary, "ended"));
}

void job_world_left(struct job *job, const char *world, const char *node,
                    int64_t now_ms)
{
    struct live_world *entry;

    HASH_FIND_STR(job->worlds, world, entry);
    if (entry)
        world_node_left(entry->world, node, now_ms);
}

void job_restore(struct job *job, json_t *report, int64_t now_ms)
{
    const char *name;
    json_t *summary;

    document_restore(&job->document, report);
    checkpoints_restore(job->checkpoints,
                        json_object_get(report, "checkpoints"));
    album_restore(job->album, json_object_get(report, "activity"));
    job->started = true;
    job->finished = job_has_ended(job);
    json_object_foreach (job->document.worlds, name, summary) {
        struct live_world *entry =
            job->finished || json_is_true(json_object_get(summary, "ended"))
                ? NULL
                : find_world(job, name, now_ms);

        if (entry)
            world_restore(entry->world, summary, job->document.incidents,
                          now_ms);
    }
}

void job_reopen(struct job *job)
{
    if (!job->finished)
        return;
    job->finished = false;
    job->reopened = true;
    document_clear_end(&job->document);
    publish_soon(job);
}

static void retire(struct job *job, struct live_world *entry)
{
    album_close(job->album, world_name(entry->world));
    world_finish(entry->world);
    job->last_world_killed = world_was_killed(entry->world);
    document_put_world(&job->document, world_summary(entry->world));
    remove_world(job, entry);
    publish_soon(job);
}

void job_tick(struct job *job, int64_t now_ms)
{
    struct live_world *entry;
    struct live_world *next;

    HASH_ITER (hh, job->worlds, entry, next) {
        if (tracker_of(job, entry, now_ms))
            tracker_tick(entry->tracker, now_ms);
        if (!world_tick(entry->world, now_ms))
            retire(job, entry);
    }
    publish_tick(job, now_ms);
}

void job_freeze(struct job *job)
{
    job->frozen = true;
    for (struct live_world *each = job->worlds; each; each = each->hh.next)
        world_freeze(each->world);
}

void job_end(struct job *job, const Pb__JobEnd *end)
{
    document_set_end(&job->document, end);
}

/* A straggler, or a hang that the job came back from, explains no partial
 * checkpoint. */
static void judge_checkpoints(struct job *job)
{
    const json_t *code = json_object_get(job->document.job, "exit_code");
    enum ending ending = ENDING_FAILED;
    json_t *incident;
    size_t i;

    json_array_foreach (job->document.incidents, i, incident) {
        if (json_is_null(json_object_get(incident, "resolved")) &&
            !field_is(incident, "kind", "straggler"))
            return;
    }
    if (!job_has_ended(job))
        return;
    /* Launchers and shells pass a signal on as 128 and its number. Slurm's
     * epilog does not tell a cancellation from a success, but the ranks do. */
    if (job->frozen || (json_is_null(code) && job->last_world_killed) ||
        json_integer_value(code) > 128 ||
        json_is_string(json_object_get(job->document.job, "signal")))
        ending = ENDING_KILLED;
    else if (json_integer_value(code) == 0)
        ending = ENDING_CLEAN;
    incident = checkpoints_judge(job->checkpoints, ending, clock_wall_ms());
    if (incident)
        publish_change(job, PB__CHANGE__OPENED, incident);
    json_decref(incident);
}

void job_finish(struct job *job)
{
    struct live_world *entry;
    struct live_world *next;

    if (job->finished)
        return;
    job->finished = true;
    HASH_ITER (hh, job->worlds, entry, next)
        retire(job, entry);
    judge_checkpoints(job);
    album_abridge_if_healthy(job->album);
    publish_with_activity(job);
}
