#include "daemon/job/standing.h"

#include <sys/param.h>

#include "common/report/field.h"
#include "daemon/detect/detector.h"
#include "daemon/job/document.h"
#include "daemon/job/whereabouts.h"
#include "daemon/job/world.h"

static const char *const condition_names[] = {
    "hung",      "crashed", "suspected", "silent",   "still",
    "suspended", "slowed",  "advancing", "no_ranks",
};

struct tally {
    const json_t *incidents;
    int64_t now_ms;
    struct standing worst;
    uint64_t ranks;
};

const char *standing_name(enum condition condition)
{
    return condition_names[condition];
}

static const json_t *open_incident(const json_t *incidents, const char *world)
{
    for (size_t i = json_array_size(incidents); i-- > 0;) {
        const json_t *each = json_array_get(incidents, i);

        if (field_is(each, "world", world) &&
            json_is_null(json_object_get(each, "resolved")))
            return each;
    }
    return NULL;
}

static struct standing of_incident(const json_t *incident,
                                   const struct hang *hang)
{
    struct standing standing = {CONDITION_SUSPECTED,
                                hang ? hang->stalled_ms : 0, incident, 0, NULL};

    if (field_is(incident, "kind", "crash"))
        standing.condition = CONDITION_CRASHED;
    else if (field_is(incident, "kind", "node_lost"))
        standing.condition = CONDITION_SILENT;
    else if (field_is(incident, "kind", "straggler"))
        standing.condition = CONDITION_SLOWED;
    else if (field_is(incident, "certainty", "confirmed"))
        standing.condition = CONDITION_HUNG;
    return standing;
}

static struct standing of_survey(const struct survey *survey,
                                 const struct roster *roster)
{
    struct standing standing = {.condition = CONDITION_ADVANCING};

    if (survey->live_nodes + survey->stale_nodes == 0) {
        standing.condition = CONDITION_NO_RANKS;
    } else if (survey->stale_nodes > 0) {
        standing.condition = CONDITION_SILENT;
        standing.for_ms = survey->silence_ms;
    } else if (survey->paused && !survey->sheltered) {
        standing.condition = CONDITION_SUSPENDED;
    } else if (survey->observed.quiet_ms >= roster->stale_after_ms) {
        /* Less than this may be no more than the gap between two looks. */
        standing.condition = CONDITION_STILL;
        standing.for_ms = survey->observed.quiet_ms;
    }
    return standing;
}

/* A list of all jobs would visit every node of the cluster. So a world that was
 * well at its latest tick is taken to be so still. */
static struct standing of_nodes(struct world *world,
                                const struct roster *roster, int64_t now_ms)
{
    const struct survey *recent = world_recent_survey(world, now_ms);
    struct survey fresh;

    if (recent && of_survey(recent, roster).condition == CONDITION_ADVANCING)
        return of_survey(recent, roster);
    fresh = world_survey(world, now_ms);
    return of_survey(&fresh, roster);
}

static void count_world(void *owner, struct world *world)
{
    struct tally *tally = owner;
    struct detector *detector = world_detector(world);
    struct roster *roster = detector_roster(detector);
    const json_t *incident = open_incident(tally->incidents, world_name(world));
    struct standing standing = of_nodes(world, roster, tally->now_ms);

    if (standing.condition == CONDITION_NO_RANKS)
        return;
    /* A job that has also gone still, or silent, has worse to tell. */
    if (incident && (standing.condition == CONDITION_ADVANCING ||
                     !field_is(incident, "kind", "straggler")))
        standing = of_incident(incident, detector_hang(detector));
    standing.roster = roster;
    tally->ranks += roster->size;
    if (standing_compare(&standing, &tally->worst) < 0)
        tally->worst = standing;
}

struct standing standing_of(struct job *job, int64_t now_ms)
{
    struct tally tally = {.incidents = job_document(job)->incidents,
                          .now_ms = now_ms,
                          .worst.condition = CONDITION_NO_RANKS};

    job_each_world(job, count_world, &tally);
    tally.worst.ranks = tally.ranks;
    return tally.worst;
}

int standing_compare(const struct standing *a, const struct standing *b)
{
    if (a->condition != b->condition)
        return a->condition < b->condition ? -1 : 1;
    return (a->for_ms < b->for_ms) - (a->for_ms > b->for_ms);
}

json_t *standing_json(const struct standing *standing)
{
    json_t *status = xcheck(json_pack(
        "{ss sI sI sO? sO?}", "state", condition_names[standing->condition],
        "seconds", (json_int_t)MAX(standing->for_ms / 1000, 0), "ranks",
        (json_int_t)standing->ranks, "kind",
        json_object_get(standing->incident, "kind"), "incident",
        json_object_get(standing->incident, "id")));

    if (standing->roster)
        whereabouts_add_to_status(status, standing->roster);
    return status;
}
