#include "daemon/detect/coverage.h"

/* Time for other nodes' agents to report, when the launcher is known to use
 * other nodes, and when ranks are merely missing. */
#define ELSEWHERE_GRACE_MS 1500
#define MISSING_GRACE_MS 10000

struct coverage coverage_start(int64_t now_ms)
{
    return (struct coverage){.appeared_ms = now_ms, .excused_ms = now_ms};
}

static bool tell_if(bool due, struct coverage *coverage, struct roster *roster)
{
    if (!due || coverage->told || roster_covers_world(roster))
        return false;
    coverage->told = true;
    return true;
}

bool coverage_check(struct coverage *coverage, struct roster *roster,
                    const struct survey *survey, int64_t now_ms)
{
    if (survey->starting || !survey->uses_mpi || survey->live_nodes == 0)
        coverage->excused_ms = now_ms;
    return tell_if(roster->elsewhere
                       ? now_ms - coverage->appeared_ms >= ELSEWHERE_GRACE_MS
                       : now_ms - coverage->excused_ms >= MISSING_GRACE_MS,
                   coverage, roster);
}

/* Without the launcher's word, the missing ranks of a short run may just have
 * ended before the agent looked. */
bool coverage_check_at_end(struct coverage *coverage, struct roster *roster)
{
    return tell_if(roster->elsewhere, coverage, roster);
}
