/* places.h - from the arguments of a blocked call to the files it may be on. */
#ifndef AGENT_PLACES_H
#define AGENT_PLACES_H

#include "agent/storage/stall.h"

/* Fills in the stall's places, if it can, and marks it as located. dir is its
 * process's /proc directory. Takes at most PROBE_WAIT_MS. */
void places_find(struct stall *stall, int dir, struct worker *worker);

#endif
