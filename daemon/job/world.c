#include "daemon/job/world.h"

#include <event2/util.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/hostlist.h"
#include "daemon/job/findings.h"
#include "daemon/job/notices.h"
#include "daemon/job/placements.h"

#define LINGER_MS 10000
#define ENQUIRY_MS 2000
#define SURVEY_LIFE_MS (INT64_C(2) * DETECTOR_TICK_MS)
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

const struct survey *world_recent_survey(const struct world *world,
                                         int64_t now_ms)
{
    return now_ms < world->survey_until_ms ? &world->survey : NULL;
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

void world_set_text(char **field, const char *text)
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
    world_set_text(&world->program_node, node);
    world_set_text(&world->executable, context->executable);
    world_set_text(&world->mpi_library, context->mpi_library);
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
    if (report->ended || report->pause != PB__PAUSE__NONE)
        world->survey_until_ms = 0;
    return HASH_COUNT(roster->nodes) > nodes;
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

    world->survey = survey;
    world->survey_until_ms = now_ms + SURVEY_LIFE_MS;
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
