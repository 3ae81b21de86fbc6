#include "daemon/detect/due.h"

#include <sys/param.h>

/* The first round begins this long before the threshold. */
#define LEAD_MS 1500

/* On rung PROC a round stops the ranks for a moment, so none is early. */
static int64_t lead_ms(const struct moment *moment, int64_t threshold_ms)
{
    return moment->survey.proc ? 0 : MIN(LEAD_MS, threshold_ms / 2);
}

/* The states of a job that is being torn down do not settle. */
static bool has_settled(const struct detector *detector,
                        const struct moment *moment)
{
    const struct survey *survey = &moment->survey;

    return survey->oldest_ms - detector->states_since_ms >=
           (survey->proc ? moment->thresholds.quiet_ms
                         : moment->thresholds.blocked_ms);
}

/* Whether the ranks are in other states than at the last diagnosis, to stay. */
static bool has_resettled(const struct detector *detector,
                          const struct moment *moment)
{
    return moment->survey.states_hash != detector->examined_hash &&
           has_settled(detector, moment);
}

int64_t due_confirmed(const struct detector *detector,
                      const struct moment *moment, const struct ages *ages)
{
    if (is_confirmed(detector->diagnosis) && !has_resettled(detector, moment))
        return FOREVER;
    /* A teardown that kills a suspected culprit leaves the others blocked. */
    if (detector->diagnosis && (moment->survey.states & STATE_BIT(GONE)) &&
        !has_settled(detector, moment))
        return FOREVER;
    return thresholds_until_confirmed(&moment->thresholds, &moment->survey,
                                      ages);
}

int64_t due_suspected(const struct detector *detector,
                      const struct moment *moment, const struct ages *ages)
{
    if (is_confirmed(detector->diagnosis) ||
        (detector->diagnosis && !has_resettled(detector, moment)))
        return FOREVER;
    return thresholds_until_suspected(&moment->thresholds, &moment->survey,
                                      ages);
}

int64_t due_io_stall(const struct detector *detector,
                     const struct moment *moment, const struct ages *ages)
{
    const unsigned doubtful =
        STATE_BIT(COMPUTING) | STATE_BIT(SLEEPING) | STATE_BIT(GONE);
    /* A stack or a node that was missing may be there in the next round. */
    bool may_improve = !is_confirmed(detector->diagnosis) &&
                       !moment->survey.proc &&
                       !(moment->survey.states & doubtful);

    if (detector->diagnosis && !may_improve && !has_resettled(detector, moment))
        return FOREVER;
    return thresholds_until_io_stall(&moment->thresholds, &moment->survey,
                                     ages);
}

bool due_node_lost(const struct detector *detector, const struct moment *moment)
{
    return !detector_has_cause(detector) && detector->roster.uses_mpi &&
           moment->survey.silence_ms > 0 &&
           moment->survey.silence_ms >= detector->config->node_lost_after_ms;
}

/* It is worth a short wait to confirm a hang rather than suspect it first. */
int64_t due_verdict(const struct detector *detector,
                    const struct moment *moment, const struct ages *ages)
{
    /* Once begun, an examination outlasts some jitter in the reports. */
    int leads = detector->rounds.stage == ROUNDS_IDLE ? 1 : 2;
    int64_t left_ms = due_confirmed(detector, moment, ages);

    if (due_node_lost(detector, moment))
        return 0;
    if (left_ms <= leads * lead_ms(moment, moment->thresholds.blocked_ms))
        return left_ms;
    left_ms = due_io_stall(detector, moment, ages);
    if (left_ms <= leads * lead_ms(moment, moment->thresholds.io_ms))
        return left_ms;
    left_ms = due_suspected(detector, moment, ages);
    if (left_ms <= leads * lead_ms(moment, moment->thresholds.quiet_ms))
        return left_ms;
    return FOREVER;
}
