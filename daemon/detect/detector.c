#include "daemon/detect/detector.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/verdict/toll.h"
#include "daemon/concern/warden.h"
#include "daemon/detect/docket.h"

/* Between examinations that settle nothing. It doubles each time. */
#define FIRST_RETRY_MS 250
#define MAX_RETRY_MS 16000

/* The longest that a survey which is no hang goes without another look. */
#define MAX_DISMISSAL_MS 30000

/* The warden's rounds are numbered from this far above the detector's. */
#define WARDEN_NUMBERS (UINT64_C(1) << 40)

static void forget_setbacks(struct detector *detector)
{
    detector->dismissed_until_ms = LONG_AGO;
    detector->rest_until_ms = LONG_AGO;
    detector->retry_ms = FIRST_RETRY_MS;
}

struct detector *detector_create(const struct detect_config *config,
                                 const struct detector_actions *actions,
                                 uint64_t round_base)
{
    struct detector *detector = xcalloc(1, sizeof(*detector));

    detector->config = config;
    detector->actions = *actions;
    detector->rounds.number = round_base;
    roster_init(&detector->roster, config->stale_after_ms);
    detector->warden =
        warden_create(all_concerns, config, &detector->actions,
                      &detector->roster, round_base + WARDEN_NUMBERS);
    forget_setbacks(detector);
    return detector;
}

void detector_destroy(struct detector *detector)
{
    if (!detector)
        return;
    warden_destroy(detector->warden);
    roster_clear(&detector->roster);
    json_decref(detector->diagnosis);
    free(detector);
}

void detector_set_deaths(struct detector *detector,
                         const struct death_list *deaths)
{
    detector->deaths = deaths;
}

void detector_report(struct detector *detector, const char *name,
                     const Pb__Report *report, int64_t now_ms)
{
    int64_t moved_ms;
    struct node *node =
        roster_take(&detector->roster, name, report, now_ms, &moved_ms);

    if (!node || detector->frozen)
        return;
    if (detector->diagnosis)
        docket_follow(detector, moved_ms, now_ms);
    if (moved_ms != LONG_AGO &&
        (!detector->diagnosis || docket_is_of_lost_node(detector->diagnosis))) {
        pauses_end(&detector->pauses);
        detector->moved = true;
    }
    pauses_note_node(&detector->pauses, node);
    rounds_take(&detector->rounds, &detector->roster, node, report);
    warden_take(detector->warden, node, report, now_ms);
}

/* The stacks show no hang. */
static void dismiss(struct detector *detector, const struct moment *moment)
{
    int64_t quiet_ms = moment->thresholds.quiet_ms;

    if (moment->survey.proc)
        detector->rest_until_ms = moment->now_ms + quiet_ms;
    else
        detector->dismissed_until_ms =
            moment->now_ms + MIN(quiet_ms, MAX_DISMISSAL_MS);
}

static bool is_advancing(const struct detector *detector,
                         const struct moment *moment)
{
    return moment->survey.live_nodes > 0 &&
           moment->survey.observed.still_ms <
               detector->config->blocked_after_ms;
}

/* The diagnosis may doubt what the rounds confirm. It is then a suspicion, and
 * has to wait for that threshold. */
static void run_diagnosis(struct detector *detector,
                          const struct moment *moment, bool may_confirm,
                          bool may_suspect)
{
    struct arena *arena = arena_create();
    struct evidence evidence =
        rounds_evidence(&detector->roster, moment->now_ms,
                        detector->config->node_lost_after_ms, arena);
    json_t *diagnosis;
    bool is_due;

    evidence.confirmed = may_confirm;
    evidence.advancing = is_advancing(detector, moment);
    evidence.deaths = detector->deaths;
    diagnosis = diagnose(&evidence);
    arena_destroy(arena);
    detector->examined_hash = moment->survey.states_hash;
    is_due = diagnosis && (may_suspect || is_confirmed(diagnosis));
    if (!diagnosis ||
        (is_due && !docket_take_over(detector, diagnosis, moment->now_ms)))
        dismiss(detector, moment);
    else if (is_due && docket_record(detector, moment, diagnosis))
        forget_setbacks(detector);
    json_decref(diagnosis);
}

/* After a complete second round. Only ages that agents observed count. */
static void conclude(struct detector *detector, const struct moment *moment)
{
    const struct ages *ages = &moment->survey.observed;
    enum rounds_proof proof;
    bool may_confirm;
    bool may_suspect;

    if (due_verdict(detector, moment, ages) > 0) {
        detector->rounds.stage = ROUNDS_BETWEEN;
        return;
    }
    detector->rest_until_ms = moment->now_ms + detector->retry_ms;
    detector->retry_ms = MIN(2 * detector->retry_ms, MAX_RETRY_MS);
    proof = rounds_prove(&detector->roster, moment->now_ms);
    may_confirm =
        proof == ROUNDS_BLOCKED && due_confirmed(detector, moment, ages) <= 0;
    may_suspect = proof != ROUNDS_NOTHING &&
                  (due_suspected(detector, moment, ages) <= 0 ||
                   due_node_lost(detector, moment));
    /* The diagnosis doubts a stall while any rank is unseen or at work. */
    if (proof != ROUNDS_NOTHING && due_io_stall(detector, moment, ages) <= 0) {
        may_confirm = !moment->survey.proc;
        may_suspect = true;
    }
    if (may_confirm || may_suspect)
        run_diagnosis(detector, moment, may_confirm, may_suspect);
    rounds_end(&detector->rounds, &detector->roster);
}

static bool is_resting(const struct detector *detector,
                       const struct moment *moment)
{
    return moment->now_ms < detector->rest_until_ms ||
           (moment->now_ms < detector->dismissed_until_ms &&
            moment->survey.states_hash == detector->examined_hash);
}

static bool pursue(struct detector *detector, int64_t now_ms)
{
    return rounds_pursue(&detector->rounds, &detector->roster, now_ms,
                         detector->actions.ask, detector->actions.owner);
}

/* Goes through as many stages as it can. */
static void examine(struct detector *detector, const struct moment *moment)
{
    const struct survey *survey = &moment->survey;
    struct rounds *rounds = &detector->rounds;
    int64_t left_ms =
        due_verdict(detector, moment,
                    survey->proc ? &survey->observed : &survey->projected);

    if (rounds->stage == ROUNDS_IDLE && left_ms != FOREVER &&
        !is_resting(detector, moment))
        rounds_begin_first(rounds, &detector->roster, moment->now_ms);
    if (rounds->stage == ROUNDS_FIRST && pursue(detector, moment->now_ms))
        rounds->stage = ROUNDS_BETWEEN;
    if (rounds->stage == ROUNDS_BETWEEN && left_ms == FOREVER)
        rounds_end(rounds, &detector->roster);
    if (rounds->stage == ROUNDS_BETWEEN && left_ms <= 0)
        rounds_begin_second(rounds, &detector->roster);
    if (rounds->stage == ROUNDS_SECOND && pursue(detector, moment->now_ms))
        conclude(detector, moment);
}

/* Where the rest stand still, the rounds come first: they may show a cause. */
static void follow_lost_nodes(struct detector *detector,
                              const struct moment *moment)
{
    if (docket_is_of_lost_node(detector->diagnosis) &&
        moment->survey.stale_nodes == 0)
        docket_resolve(detector, moment->now_ms, moment->now_ms);
    if (due_node_lost(detector, moment) &&
        (moment->survey.live_nodes == 0 || is_advancing(detector, moment))) {
        rounds_end(&detector->rounds, &detector->roster);
        run_diagnosis(detector, moment, false, true);
    }
}

/* Whether a rank has failed, and the world has not gone on without it. That
 * matters only to a world that declares phases. */
static void note_bereavement(struct detector *detector)
{
    struct roster *roster = &detector->roster;
    struct arena *arena;

    if (roster->sheltered_ms == LONG_AGO || !detector->deaths ||
        detector->deaths->revision == detector->deaths_revision)
        return;
    detector->deaths_revision = detector->deaths->revision;
    arena = arena_create();
    roster->bereaved = toll_take(detector->deaths, roster->size, arena).first;
    arena_destroy(arena);
}

struct survey detector_tick(struct detector *detector, int64_t now_ms)
{
    struct moment moment = {.now_ms = now_ms};

    /* Nodes are not silent while it is the daemon that sleeps. */
    if (now_ms - detector->ticked_ms > detector->config->stale_after_ms)
        detector->roster.awake_ms = now_ms;
    detector->ticked_ms = now_ms;
    detector->roster.stale_after_ms = detector->config->stale_after_ms;
    note_bereavement(detector);
    moment.survey = survey_take(&detector->roster, now_ms);
    if (!detector->frozen)
        follow_lost_nodes(detector, &moment);
    if (detector->moved) {
        rounds_end(&detector->rounds, &detector->roster);
        forget_setbacks(detector);
        detector->moved = false;
    }
    if (moment.survey.states_hash != detector->states_hash) {
        detector->states_hash = moment.survey.states_hash;
        detector->states_since_ms = now_ms;
    }
    /* If all are silent, it may be the daemon that slept. The round waits. */
    if (detector->frozen || moment.survey.live_nodes == 0)
        return moment.survey;
    pauses_note_survey(&detector->pauses, &moment.survey);
    moment.thresholds = thresholds_for(detector->config, &detector->pauses,
                                       moment.survey.starting);
    examine(detector, &moment);
    warden_tick(detector->warden, &moment.survey,
                detector->diagnosis || detector->rounds.stage != ROUNDS_IDLE,
                now_ms);
    return moment.survey;
}

void detector_freeze(struct detector *detector)
{
    detector->frozen = true;
}

bool detector_awaits(const struct detector *detector, const struct node *node)
{
    return rounds_await(&detector->rounds, node) ||
           warden_awaits(detector->warden, node);
}

struct pause_lengths *detector_longest_pauses(struct detector *detector)
{
    return &detector->pauses.longest;
}

struct roster *detector_roster(struct detector *detector)
{
    return &detector->roster;
}
