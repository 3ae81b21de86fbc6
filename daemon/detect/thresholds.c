#include "daemon/detect/thresholds.h"

#include <sys/param.h>

static void raise_to(int64_t *value, int64_t least)
{
    *value = MAX(*value, least);
}

void pauses_end(struct pauses *pauses)
{
    if (pauses->natural) {
        raise_to(&pauses->longest.blocked_ms, pauses->current.blocked_ms);
        raise_to(&pauses->longest.quiet_ms, pauses->current.quiet_ms);
        raise_to(&pauses->longest.io_ms, pauses->current.io_ms);
    }
    pauses->current = (struct pause_lengths){0};
    pauses->natural = true;
}

void pauses_note_node(struct pauses *pauses, const struct node *node)
{
    if (node->paused || node->starting || (node->states & STATE_BIT(STOPPED)))
        pauses->natural = false;
}

void pauses_note_survey(struct pauses *pauses, const struct survey *survey)
{
    /* A stale node may be advancing. */
    if (survey->stale_nodes > 0 || survey->live_nodes == 0)
        return;
    raise_to(&pauses->current.quiet_ms, survey->observed.quiet_ms);
    raise_to(&pauses->current.io_ms, survey->observed.io_ms);
    if (survey->blocked)
        raise_to(&pauses->current.blocked_ms, survey->observed.blocked_ms);
}

static int64_t threshold(const struct detect_config *config, int64_t floor_ms,
                         int64_t longest_ms, bool starting)
{
    double least = (double)floor_ms * (starting ? config->startup_factor : 1);
    double learned = (double)longest_ms * config->pause_factor;

    return (int64_t)MIN(MAX(least, learned), (double)FOREVER);
}

struct pause_lengths thresholds_for(const struct detect_config *config,
                                    const struct pauses *pauses, bool starting)
{
    return (struct pause_lengths){
        threshold(config, config->blocked_after_ms, pauses->longest.blocked_ms,
                  starting),
        threshold(config, config->quiet_after_ms, pauses->longest.quiet_ms,
                  starting),
        threshold(config, config->io_after_ms, pauses->longest.io_ms, starting),
    };
}

int64_t thresholds_until_confirmed(const struct pause_lengths *thresholds,
                                   const struct survey *survey,
                                   const struct ages *ages)
{
    if (survey->paused || !survey->blocked ||
        !(survey->states & STATE_BIT(WAITING)))
        return FOREVER;
    return thresholds->blocked_ms - ages->blocked_ms;
}

int64_t thresholds_until_suspected(const struct pause_lengths *thresholds,
                                   const struct survey *survey,
                                   const struct ages *ages)
{
    const unsigned held = STATE_BIT(WAITING) | STATE_BIT(POLLING) |
                          STATE_BIT(STOPPED) | STATE_BIT(IO);
    unsigned live = survey->states & ~STATE_BIT(GONE);

    if (survey->paused || !survey->uses_mpi)
        return FOREVER;
    if (live == STATE_BIT(SLEEPING))
        return thresholds->quiet_ms - ages->idle_ms;
    /* On rung PROC only a round can tell what running ranks do. */
    if ((live & held) || survey->proc)
        return thresholds->quiet_ms - ages->quiet_ms;
    return FOREVER;
}

/* Files that move elsewhere do not help the rank that is stalled. */
int64_t thresholds_until_io_stall(const struct pause_lengths *thresholds,
                                  const struct survey *survey,
                                  const struct ages *ages)
{
    if (survey->paused || !survey->uses_mpi || ages->io_ms < 0)
        return FOREVER;
    return thresholds->io_ms - MIN(ages->io_ms, ages->still_ms);
}
