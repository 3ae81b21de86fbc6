/* bursts.h - many samples of each thread that spins in a call, to tell whether
 * the call does work. */
#ifndef AGENT_BURSTS_H
#define AGENT_BURSTS_H

#include "agent/watch/rank.h"

/* Takes a burst of each such thread, or only of those about which too little is
 * known. Returns how many that were. */
size_t bursts_take(struct lens *lens, struct rank *const *ranks, size_t count,
                   bool only_unknown);

#endif
