#include "daemon/detect/survey.h"

#include <sys/param.h>

static void lower(struct ages *least, const struct ages *ages, int64_t added_ms,
                  int64_t cap_ms)
{
    cap_ms = MAX(cap_ms, 0);
    least->blocked_ms =
        MIN(least->blocked_ms, MIN(ages->blocked_ms + added_ms, cap_ms));
    least->quiet_ms =
        MIN(least->quiet_ms, MIN(ages->quiet_ms + added_ms, cap_ms));
    least->idle_ms = MIN(least->idle_ms, MIN(ages->idle_ms + added_ms, cap_ms));
    least->still_ms =
        MIN(least->still_ms, MIN(ages->still_ms + added_ms, cap_ms));
    least->io_ms = MAX(least->io_ms, MIN(ages->io_ms + added_ms, cap_ms));
}

/* When the clocks last restarted. The world was suspended as late as each of
 * its nodes was halted, in whatever order their reports were read. */
static int64_t counted_from_ms(const struct roster *roster, int64_t now_ms)
{
    int64_t suspended_ms = now_ms;

    ROSTER_FOREACH (roster, node) {
        if (!node->ended && !roster_is_stale(roster, node, now_ms))
            suspended_ms = MIN(suspended_ms, node->halted_ms);
    }
    if (!roster->bereaved)
        suspended_ms = MAX(suspended_ms, roster->sheltered_ms);
    return MAX(suspended_ms, roster->paused_ms);
}

static void add_live_node(struct survey *survey, const struct node *node)
{
    survey->live_nodes++;
    survey->oldest_ms = MIN(survey->oldest_ms, node->received_ms);
    survey->blocked &=
        node->counters.blocked && node->rung >= PB__RUNG__TRIPWIRES;
    survey->paused |= node->paused;
    survey->sheltered |= roster_is_sheltered(node);
    survey->starting |= node->starting;
    survey->proc |= node->unsampled;
}

struct survey survey_take(struct roster *roster, int64_t now_ms)
{
    int64_t from_ms = counted_from_ms(roster, now_ms);
    struct survey survey = {
        .observed = {FOREVER, FOREVER, FOREVER, FOREVER, LONG_AGO},
        .projected = {FOREVER, FOREVER, FOREVER, FOREVER, LONG_AGO},
        .oldest_ms = now_ms,
        .blocked = roster_covers_world(roster),
        .uses_mpi = roster->uses_mpi,
    };

    ROSTER_FOREACH (roster, node) {
        int64_t waited_ms = now_ms - node->received_ms;

        if (roster_is_stale(roster, node, now_ms)) {
            survey.stale_nodes++;
            survey.silence_ms =
                MAX(survey.silence_ms, roster_silence_ms(roster, node, now_ms));
            survey.blocked = false;
            continue;
        }
        survey.states |= node->states;
        survey.states_hash += node->states_hash;
        lower(&survey.projected, &node->ages, waited_ms, now_ms - from_ms);
        if (node->ended) {
            /* Gone ranks stay gone, with nobody watching. */
            lower(&survey.observed, &node->ages, waited_ms, FOREVER);
        } else {
            lower(&survey.observed, &node->ages, 0,
                  node->received_ms - from_ms);
            add_live_node(&survey, node);
        }
    }
    survey.paused |= (survey.states & ~STATE_BIT(GONE)) == STATE_BIT(STOPPED);
    survey.sheltered &= !survey.paused && !roster->bereaved;
    survey.paused |= survey.sheltered;
    return survey;
}
