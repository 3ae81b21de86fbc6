/* counted.h - what the probe's counters add to the watch over a world. */
#ifndef AGENT_COUNTED_H
#define AGENT_COUNTED_H

#include "agent/watch/roster.h"
#include "common/config/config.h"

/* Takes each rank's pulse, and returns whether any shows progress. Unless all
 * ranks are gone, sets *all to whether each that lives has a board. */
bool counted_check(const struct roster *roster, const struct config *config,
                   bool *all);

/* Whether no rank is known to run without the probe. */
bool counted_may_follow(const struct roster *roster);

/* Tells each of the rank's listed threads what the pulse shows of it. */
void counted_note_threads(struct rank *rank);

/* Whether the board shows the main thread in a call or a loop of polls. */
bool counted_explains(const struct rank *rank);

/* Where there are no samples: a running thread's stack above the call that the
 * board shows it in. NULL if there is none, or the thread has moved on. */
struct sight *counted_sight(struct lens *lens, struct rank *rank,
                            struct thread *thread);

#endif
