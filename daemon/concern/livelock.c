#include "daemon/concern/livelock.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/verdict/livelock.h"

struct livelock {
    const struct detect_config *config;
    int64_t judged_ms;
    /* The last moments at which no step was to be expected. */
    int64_t excused_ms; /* a pause, a phase, or steps that were done */
    int64_t busy_ms;    /* data moved, or a hang held the calls up */

    bool stepped;    /* since the last judgement */
    bool going;      /* a step has been seen since the fault was last present */
    int64_t step_ms; /* the current step's length, at the last judgement */
    bool overdue;    /* that was past the threshold */
    struct stuck_step stuck;
};

/* What the nodes say of steps, folded into one. */
struct pace {
    bool stepping;
    bool done;
    int64_t step;
    int64_t still_ms;
};

static void *create(const struct detect_config *config)
{
    struct livelock *livelock = xcalloc(1, sizeof(*livelock));

    livelock->config = config;
    livelock->judged_ms = livelock->excused_ms = livelock->busy_ms = LONG_AGO;
    return livelock;
}

static void take(void *state, const struct node *node, const Pb__Report *report,
                 int64_t now_ms)
{
    struct livelock *livelock = state;

    livelock->stepped |= node->stepped;
    if (report->has_data_ms)
        livelock->busy_ms =
            MAX(livelock->busy_ms,
                now_ms - (int64_t)MIN(report->data_ms, (uint64_t)FOREVER));
}

static struct pace pace_of(const struct roster *roster)
{
    struct pace pace = {.step = INT64_MIN, .still_ms = FOREVER};

    ROSTER_FOREACH (roster, node) {
        const Pb__Steps *steps = node->steps;

        pace.done |= steps && steps->done;
        if (!steps || !steps->stepping || node->ended)
            continue;
        pace.stepping = true;
        pace.step = MAX(pace.step, steps->step);
        pace.still_ms = (int64_t)MIN((uint64_t)pace.still_ms, steps->still_ms);
    }
    return pace;
}

static int64_t threshold_of(const struct livelock *livelock)
{
    const struct detect_config *config = livelock->config;
    double learned = (double)livelock->stuck.longest_ms * config->pause_factor;

    return MAX(config->quiet_after_ms, (int64_t)MIN(learned, (double)FOREVER));
}

static void note_excuses(struct livelock *livelock, const struct pace *pace,
                         const struct survey *survey, int64_t now_ms)
{
    const struct detect_config *config = livelock->config;
    bool slept = now_ms - livelock->judged_ms > config->stale_after_ms;

    livelock->judged_ms = now_ms;
    if (slept || survey->paused || survey->starting || pace->done ||
        (survey->states & STATE_BIT(STOPPED)))
        livelock->excused_ms = now_ms;
    /* A world that comes out of a hang needs time to finish its step. */
    if (survey->observed.still_ms >=
            MAX(threshold_of(livelock) / 2, config->stale_after_ms) ||
        survey->observed.io_ms >= config->io_after_ms ||
        (survey->blocked &&
         survey->observed.blocked_ms >= config->blocked_after_ms))
        livelock->busy_ms = now_ms;
}

static void learn(struct livelock *livelock, const struct pace *pace,
                  const struct survey *survey)
{
    if (livelock->stepped) {
        livelock->stuck.longest_ms =
            MAX(livelock->stuck.longest_ms, livelock->step_ms);
        /* A daemon that has just started also hears of old steps. */
        livelock->going |= pace->still_ms < livelock->config->quiet_after_ms;
        livelock->stepped = false;
    }
    /* A silent node may be the one that steps. */
    livelock->step_ms =
        pace->stepping && survey->stale_nodes == 0
            ? MIN(pace->still_ms, survey->oldest_ms - livelock->excused_ms)
            : 0;
}

static struct opinion judge(void *state, struct roster *roster,
                            const struct survey *survey, int64_t now_ms)
{
    struct livelock *livelock = state;
    struct pace pace = pace_of(roster);
    int64_t threshold_ms;

    note_excuses(livelock, &pace, survey, now_ms);
    learn(livelock, &pace, survey);
    threshold_ms = threshold_of(livelock);
    livelock->overdue =
        MIN(livelock->step_ms, survey->oldest_ms - livelock->busy_ms) >=
        threshold_ms;
    if (livelock->overdue) {
        livelock->stuck.step = pace.step;
        livelock->stuck.still_ms = pace.still_ms;
    }
    /* Where calls have stopped too, it is for the detector to judge. */
    if (livelock->overdue &&
        survey->observed.still_ms <
            MIN(threshold_ms / 2, livelock->config->blocked_after_ms)) {
        livelock->going = false;
        return (struct opinion){FAULT_PRESENT, now_ms - pace.still_ms, 0};
    }
    /* Neither an excuse nor an agent's restart shows that steps go on. */
    return (struct opinion){
        .presence = livelock->going || pace.done ? FAULT_ABSENT : FAULT_UNSURE};
}

static json_t *diagnose_steps(void *state, const struct evidence *evidence,
                              int64_t apart_ms)
{
    const struct livelock *livelock = state;

    (void)apart_ms;
    if (!livelock->overdue || livelock->stepped)
        return NULL;
    return livelock_diagnose(evidence, &livelock->stuck);
}

const struct concern livelock_concern = {
    .grows_into_hang = true,
    .kinds = (const char *const[]){"livelock", NULL},
    .create = create,
    .destroy = free,
    .take = take,
    .judge = judge,
    .diagnose = diagnose_steps,
};
