#include "daemon/job/notices.h"

#include <string.h>

#define MAX_RANKS_CHARS 120

static char *shortened(char *ranks, struct arena *arena)
{
    if (strlen(ranks) <= MAX_RANKS_CHARS)
        return ranks;
    ranks[MAX_RANKS_CHARS] = '\0';
    return arena_printf(arena, "%.*s,...", (int)(strrchr(ranks, ',') - ranks),
                        ranks);
}

char *notices_unseen_ranks(const struct rankset *seen, uint32_t size)
{
    struct arena *arena = arena_create();
    bool one = rankset_count(seen) == 1;
    char *text = xasprintf(
        "Only %s %s of %u can be seen; no agent reports the others. While that "
        "lasts, a hang can be suspected but not confirmed.",
        one ? "rank" : "ranks", shortened(rankset_text(seen, arena), arena),
        size);

    arena_destroy(arena);
    return text;
}

char *notices_no_ranks(const char *launcher)
{
    return xasprintf("%s is running, but none of its ranks is on this node, so "
                     "nothing is watched and no hang will be confirmed.",
                     launcher);
}

char *notices_proc_rung(const struct config *config)
{
    return xasprintf(
        "%s, so hangs can only be suspected, after detect.quiet_after (%g s).",
        config->agent.perf_events
            ? "The kernel refuses perf events (they need "
              "kernel.perf_event_paranoid at 2 or less)"
            : "Perf events are turned off (agent.perf_events; they also need "
              "kernel.perf_event_paranoid at 2 or less)",
        (double)config->detect.quiet_after_ms / 1000);
}

char *notices_store_failed(const char *cause)
{
    return xasprintf("This job may be missing from the history: %s. Detection "
                     "and reports are not affected.",
                     cause);
}

char *notices_untraced_kills(void)
{
    return xstrdup(
        "All ranks were killed at once. Without root, that cannot be told from "
        "the kill of a single rank, nor without the probe (--probe on) from a "
        "call of MPI_Abort.");
}

char *notices_no_ranks_anywhere(const char *launcher)
{
    return xasprintf("%s is running, but no agent has found any of its ranks, "
                     "so nothing is watched and no hang will be confirmed.",
                     launcher);
}

char *notices_no_step(const char *complaint)
{
    return xasprintf("The allocation's other nodes are not watched: %s",
                     complaint);
}

char *notices_outpost_lost(const char *node)
{
    return xasprintf("jobpulse-agent on %s has ended; the job runs on, but is "
                     "no longer watched.",
                     node);
}
