#include "daemon/job/findings.h"

#include <signal.h>

#include "common/base/clock.h"
#include "common/report/field.h"
#include "daemon/job/notices.h"
#include "daemon/job/timeline.h"
#include "daemon/job/whereabouts.h"

static void set_time(json_t *incident, const char *name, int64_t ago_ms)
{
    char text[CLOCK_TEXT_SIZE];

    clock_format(clock_wall_ms() - ago_ms, text);
    json_object_set_new(incident, name, json_string(text));
}

void findings_set_stalled(json_t *incident, const struct hang *hang)
{
    json_object_set_new(incident, "stalled_seconds",
                        json_integer(hang->stalled_ms / 1000));
}

/* Replaces all but the members that are ours, which come first. */
static void set_diagnosis(struct world *world, const json_t *diagnosis)
{
    static const char *const ours[] = {"id", "world", "began", "detected",
                                       "resolved"};
    json_t *incident = world->incident;
    json_t *before = xcheck(json_copy(incident));

    json_object_clear(incident);
    for (size_t i = 0; i < COUNT_OF(ours); i++) {
        json_t *value = json_object_get(before, ours[i]);

        json_object_set(incident, ours[i], value ? value : json_null());
    }
    json_object_update_missing(incident, (json_t *)diagnosis);
    whereabouts_add_to_incident(incident, detector_roster(world->detector));
    json_decref(before);
}

static struct toll take_toll(struct world *world, struct arena *arena)
{
    return toll_take(deaths_list(world->deaths),
                     detector_roster(world->detector)->size, arena);
}

static void tell_events(struct world *world, const struct toll *toll,
                        bool settled, int64_t now_ms)
{
    json_t *events = timeline_events(world->deaths, toll, settled, world->name,
                                     clock_wall_ms() - now_ms);

    if (json_array_size(events) > 0)
        world->actions.events(world->actions.owner, events);
    json_decref(events);
}

void findings_tell_timeline(struct world *world, bool settled, int64_t now_ms)
{
    struct arena *arena = arena_create();
    struct toll toll = take_toll(world, arena);

    tell_events(world, &toll, settled, now_ms);
    arena_destroy(arena);
}

/* A world has one open incident at most. Returns the change that was made. */
static Pb__Change open_incident(struct world *world, int64_t began_ms,
                                int64_t now_ms)
{
    if (world->incident)
        return PB__CHANGE__UPDATED;
    world->incident = xcheck(json_pack("{ss}", "world", world->name));
    world->detected_ms = now_ms;
    set_time(world->incident, "began", now_ms - began_ms);
    set_time(world->incident, "detected", 0);
    return PB__CHANGE__OPENED;
}

void findings_take_hang(void *owner, Pb__Change change, const struct hang *hang,
                        int64_t now_ms)
{
    struct world *world = owner;
    int64_t began_ago_ms = now_ms - hang->began_ms;

    if (change == PB__CHANGE__OPENED) {
        findings_tell_timeline(world, true, now_ms);
        change = open_incident(world, hang->began_ms, now_ms);
    }
    if (change == PB__CHANGE__RESOLVED)
        set_time(world->incident, "resolved", began_ago_ms - hang->stalled_ms);
    else
        set_diagnosis(world, hang->diagnosis);
    findings_set_stalled(world->incident, hang);
    world->actions.change(world->actions.owner, change, world->incident);
    if (change == PB__CHANGE__RESOLVED) {
        json_decref(world->incident);
        world->incident = NULL;
    }
}

/* An open hang stays what it is, however it is ended. */
static bool is_settled(const struct world *world)
{
    return world->incident && detector_has_cause(world->detector) &&
           !field_is(world->incident, "certainty", "suspected");
}

/* A mere suspicion may have been a long computation that has now gone wrong. */
static bool is_news(const struct world *world, const struct death *first)
{
    return !detector_has_cause(world->detector) ||
           (toll_is_own_fault(first->record) &&
            first->at_us > world->detected_ms * 1000);
}

static void report_failure(struct world *world, int64_t began_ms,
                           int64_t now_ms)
{
    struct arena *arena = arena_create();
    struct evidence evidence = deaths_evidence(
        world->deaths, detector_roster(world->detector)->size, arena);
    json_t *diagnosis = diagnose(&evidence);

    if (diagnosis && !json_equal(json_object_get(diagnosis, "summary"),
                                 json_object_get(world->incident, "summary"))) {
        Pb__Change change;

        detector_make_way(world->detector, now_ms);
        change = open_incident(world, began_ms, now_ms);
        set_diagnosis(world, diagnosis);
        world->actions.change(world->actions.owner, change, world->incident);
    }
    json_decref(diagnosis);
    arena_destroy(arena);
}

/* Some launchers answer a failure so fast that it is lost among their kills. */
static bool may_hide_failure(struct world *world, const struct toll *toll)
{
    for (size_t i = 0; i < toll->count; i++) {
        const Pb__Death *record = toll->deaths[i].record;

        if (record->traced || record->signal != SIGKILL)
            return false;
    }
    return toll->count > 1 && !toll->first && !world->incident &&
           !deaths_list(world->deaths)->deliberate;
}

/* Returns whether there is a failure to report, and when it began. */
static bool find_failure(struct world *world, int64_t now_ms, int64_t *began_ms)
{
    struct arena *arena = arena_create();
    struct toll toll = take_toll(world, arena);
    bool found = toll.first && is_news(world, toll.first);

    /* What ends a hang is not survived. */
    if (!detector_has_cause(world->detector))
        tell_events(world, &toll, true, now_ms);
    if (found)
        *began_ms = toll.first->at_us / 1000;
    else if (may_hide_failure(world, &toll))
        world_notify(world, notices_untraced_kills());
    arena_destroy(arena);
    return found;
}

void findings_hold_inquest(struct world *world, int64_t now_ms)
{
    struct death_list *list = deaths_list(world->deaths);
    int64_t began_ms;

    world->has_unjudged_deaths = false;
    if (is_settled(world))
        return;
    list->ended = true;
    if (find_failure(world, now_ms, &began_ms))
        report_failure(world, began_ms, now_ms);
    /* Ranks that start late may yet turn up. */
    list->ended = false;
}
