/* vitals.h - what a rank's counters say, beside its stacks: page faults,
 * children at work, and reasons to stop the clock. */
#ifndef AGENT_VITALS_H
#define AGENT_VITALS_H

#include "agent/watch/rank.h"

/* Sets rank->now.pause. */
void vitals_check_pause(struct rank *rank);

/* Notes the work that was done since the last call. */
void vitals_check_work(struct rank *rank, int64_t now_ms);

#endif
