#include "daemon/job/world.h"

#include <event2/util.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/hostlist.h"
#include "common/report/field.h"
#include "daemon/job/document.h"
#include "daemon/job/findings.h"
#include "daemon/job/notices.h"
#include "daemon/job/placements.h"

#define LINGER_MS 10000
#define ENQUIRY_MS 2000
/* For other nodes' last reports, and for word that the end was deliberate. */
#define INQUEST_DELAY_MS 3000
/* More, after deaths that come late: other nodes may have yet to connect. */
#define CATCH_UP_MS 9000

static void on_ask(void *owner, const char *node, uint64_t number, bool gentle)
{
    struct world *world = owner;

    world->actions.ask(world->actions.owner, world->name, node, number, gentle);
}

struct world *world_create(const char *name, const struct config *config,
                           const struct world_actions *actions, int64_t now_ms)
{
    struct world *world = xcalloc(1, sizeof(*world));
    struct detector_actions ours = {on_ask, findings_take_hang, world};
    uint64_t round_base;

    /* At random, so that no answer to an earlier daemon's round fits ours. */
    evutil_secure_rng_get_bytes(&round_base, sizeof(round_base));
    world->name = xstrdup(name);
    world->config = config;
    world->actions = *actions;
    world->detector = detector_create(&config->detect, &ours, round_base >> 1);
    world->deaths = deaths_create();
    detector_set_deaths(world->detector, deaths_list(world->deaths));
    world->coverage = coverage_start(now_ms);
    world->alive_ms = now_ms;
    return world;
}

void world_destroy(struct world *world)
{
    if (!world)
        return;
    detector_destroy(world->detector);
    deaths_destroy(world->deaths);
    json_decref(world->incident);
    rankset_clear(&world->seen);
    json_decref(world->placements);
    json_decref(world->nodes);
    free(world->program_node);
    free(world->executable);
    free(world->mpi_library);
    free(world->name);
    free(world);
}

const char *world_name(const struct world *world)
{
    return world->name;
}

struct detector *world_detector(const struct world *world)
{
    return world->detector;
}

const json_t *world_incident(const struct world *world)
{
    return world->incident;
}

struct survey world_survey(struct world *world, int64_t now_ms)
{
    return survey_take(detector_roster(world->detector), now_ms);
}

void world_notify(struct world *world, char *text)
{
    world->actions.notice(world->actions.owner, text);
    free(text);
}

static void notify_unseen(struct world *world)
{
    struct roster *roster = detector_roster(world->detector);

    world_notify(world,
                 notices_unseen_ranks(roster_seen(roster), roster->size));
}

static void take_placements(struct world *world, const Pb__Report *report)
{
    char *text;

    world->placements = placements_read(report);
    text = placements_notice(world->placements,
                             roster_seen(detector_roster(world->detector)));
    if (text)
        world_notify(world, text);
}

static void replace_text(char **field, const char *text)
{
    if (!text || text_equal(*field, text))
        return;
    free(*field);
    *field = xstrdup(text);
}

/* From the node that a diagnosis would believe. Its later word wins, since a
 * rank may begin as a wrapper script, or load MPI late. */
static void note_program(struct world *world, const char *node,
                         const Pb__Context *context)
{
    if (world->program_node && hostlist_compare(node, world->program_node) > 0)
        return;
    replace_text(&world->program_node, node);
    replace_text(&world->executable, context->executable);
    replace_text(&world->mpi_library, context->mpi_library);
}

bool world_report(struct world *world, const char *node,
                  const Pb__Report *report, int64_t now_ms)
{
    const struct roster *roster = detector_roster(world->detector);
    size_t nodes = HASH_COUNT(roster->nodes);

    if (report->rung == PB__RUNG__PROC && !report->awaits_probe &&
        !world->on_proc) {
        world->on_proc = true;
        world_notify(world, notices_proc_rung(world->config));
    }
    world->now_ms = now_ms;
    if (deaths_report(world->deaths, node, report, now_ms)) {
        world->has_unjudged_deaths = true;
        world->has_new_deaths = true;
    }
    if (report->n_placements > 0 && !world->placements)
        take_placements(world, report);
    if (report->context)
        note_program(world, node, report->context);
    detector_report(world->detector, node, report, now_ms);
    return HASH_COUNT(roster->nodes) > nodes;
}

static int64_t monotonic_ms(const json_t *incident, const char *name,
                            int64_t now_ms)
{
    int64_t ago_ms = clock_wall_ms() - clock_parse(field_raw(incident, name));

    return now_ms - (ago_ms > 0 ? ago_ms : 0);
}

static int64_t pause_ms(const json_t *summary, const char *name)
{
    double ms = 1000 * json_number_value(json_object_get(summary, name));

    return (int64_t)MIN(MAX(ms, 0), (double)FOREVER);
}

static void restore_pauses(struct world *world, const json_t *summary)
{
    struct pause_lengths *longest = detector_longest_pauses(world->detector);

    longest->blocked_ms = pause_ms(summary, "longest_blocked_seconds");
    longest->quiet_ms = pause_ms(summary, "longest_quiet_seconds");
}

void world_restore(struct world *world, const json_t *summary,
                   json_t *incidents, int64_t now_ms)
{
    struct roster *roster = detector_roster(world->detector);
    json_t *each;
    size_t i;

    json_array_foreach (json_object_get(summary, "nodes"), i, each) {
        if (json_is_string(each))
            roster_expect(roster, json_string_value(each), now_ms);
    }
    roster->size = json_integer_value(json_object_get(summary, "size"));
    roster->uses_mpi = json_is_true(json_object_get(summary, "uses_mpi"));
    replace_text(&world->executable, field_raw(summary, "executable"));
    replace_text(&world->mpi_library, field_raw(summary, "mpi_library"));
    restore_pauses(world, summary);
    if (field_raw(summary, "seen_ranks"))
        rankset_add_text(&world->seen, field_raw(summary, "seen_ranks"));
    if (json_array_size(json_object_get(summary, "unseen_nodes")) > 0)
        world->placements =
            json_deep_copy(json_object_get(summary, "unseen_nodes"));
    /* Agents come back one by one, and its owner has been told if need be. */
    world->coverage.told = true;
    json_array_foreach (incidents, i, each) {
        if (world->incident || field_raw(each, "resolved") ||
            !text_equal(field_raw(each, "world"), world->name) ||
            text_equal(field_raw(each, "kind"), "checkpoint_incomplete"))
            continue;
        world->incident = json_incref(each);
        world->detected_ms = monotonic_ms(each, "detected", now_ms);
        detector_restore(world->detector, each,
                         monotonic_ms(each, "began", now_ms),
                         world->detected_ms);
    }
}

void world_node_left(struct world *world, const char *node, int64_t now_ms)
{
    roster_end_node(detector_roster(world->detector), node, now_ms);
}

/* The world may have ended on a node while its agent was down. */
static void enquire(struct world *world, int64_t now_ms)
{
    const struct roster *roster = detector_roster(world->detector);

    world->enquired_ms = now_ms;
    ROSTER_FOREACH (roster, node) {
        if (roster_is_stale(roster, node, now_ms))
            on_ask(world, node->name, 0, true);
    }
}

bool world_tick(struct world *world, int64_t now_ms)
{
    struct survey survey = detector_tick(world->detector, now_ms);

    if (coverage_check(&world->coverage, detector_roster(world->detector),
                       &survey, now_ms))
        notify_unseen(world);
    if (survey.stale_nodes > 0 && now_ms - world->enquired_ms >= ENQUIRY_MS)
        enquire(world, now_ms);
    if (survey.live_nodes + survey.stale_nodes > 0 || world->has_new_deaths)
        world->alive_ms = MAX(world->alive_ms, now_ms);
    if (world->has_new_deaths && now_ms - world->now_ms > INQUEST_DELAY_MS)
        world->alive_ms = now_ms + CATCH_UP_MS;
    world->has_new_deaths = false;
    if (deaths_tick(world->deaths))
        findings_tell_timeline(world, false, now_ms);
    if (world->has_unjudged_deaths &&
        now_ms - world->alive_ms >= INQUEST_DELAY_MS)
        findings_hold_inquest(world, now_ms);
    world->now_ms = now_ms;
    return now_ms - world->alive_ms < LINGER_MS;
}

void world_freeze(struct world *world)
{
    deaths_list(world->deaths)->deliberate = true;
    detector_freeze(world->detector);
}

void world_finish(struct world *world)
{
    if (world->has_unjudged_deaths)
        findings_hold_inquest(world, world->now_ms);
    world_freeze(world);
    world->finished = true;
    if (coverage_check_at_end(&world->coverage,
                              detector_roster(world->detector)))
        notify_unseen(world);
    if (detector_hang(world->detector))
        findings_set_stalled(world->incident, detector_hang(world->detector));
}

bool world_was_killed(const struct world *world)
{
    const struct death_list *list = deaths_list(world->deaths);

    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].record->signal && !list->items[i].survived)
            return true;
    }
    return false;
}

/* A node's first reports may come before its ranks have their boards. */
static const char *rung_name(const struct world *world,
                             const struct roster *roster)
{
    unsigned rungs = 0;

    ROSTER_FOREACH (roster, node)
        rungs |= node->rung ? 1U << node->rung : 0;
    if (rungs == 1U << PB__RUNG__COUNTERS)
        return "probe";
    return rungs & 1U << PB__RUNG__PROC || (!rungs && world->on_proc)
               ? "proc"
               : "tripwires";
}

/* In quarters of a second, which JSON prints without a tail of digits. */
static json_t *pause_seconds(int64_t ms)
{
    int64_t quarters = (ms + 125) / 250;

    return json_real((double)quarters / 4);
}

static void add_pauses(const struct world *world, json_t *summary)
{
    const struct pause_lengths *longest =
        detector_longest_pauses(world->detector);

    json_object_set_new(summary, "longest_blocked_seconds",
                        pause_seconds(longest->blocked_ms));
    json_object_set_new(summary, "longest_quiet_seconds",
                        pause_seconds(longest->quiet_ms));
}

/* Nodes are only ever added. Earlier summaries keep their own list. */
static json_t *sorted_nodes(struct world *world, const struct roster *roster)
{
    size_t known = json_array_size(world->nodes);
    size_t index = 0;
    json_t *nodes;

    if (world->nodes && known == HASH_COUNT(roster->nodes))
        return world->nodes;
    nodes = xcheck(json_array());
    json_array_extend(nodes, world->nodes);
    ROSTER_FOREACH (roster, node) {
        if (index++ >= known)
            document_insert_node(nodes, node->name);
    }
    json_decref(world->nodes);
    return world->nodes = nodes;
}

json_t *world_summary(struct world *world)
{
    struct roster *roster = detector_roster(world->detector);
    struct arena *arena = arena_create();
    json_t *nodes = json_incref(sorted_nodes(world, roster));
    struct rankset unseen = {0};
    json_t *summary;

    if (roster->size > 0)
        rankset_add_range(&unseen, 0, roster->size - 1);
    rankset_add_set(&world->seen, roster_seen(roster));
    rankset_remove_set(&unseen, &world->seen);
    summary = json_pack("{ss sI ss ss ss so sb sb}", "world", world->name,
                        "size", (json_int_t)roster->size, "seen_ranks",
                        rankset_text(&world->seen, arena), "unseen_ranks",
                        rankset_text(&unseen, arena), "rung",
                        rung_name(world, roster), "nodes", nodes, "uses_mpi",
                        roster->uses_mpi, "ended", world->finished);
    json_object_set_new(summary, "unseen_nodes",
                        placements_unseen(world->placements, &world->seen));
    json_object_set_new(summary, "executable", json_string(world->executable));
    json_object_set_new(summary, "mpi_library",
                        json_string(world->mpi_library));
    add_pauses(world, summary);
    rankset_clear(&unseen);
    arena_destroy(arena);
    return xcheck(summary);
}
