/* loads.h - sums up a node's timesheets in a few groups of ranks. */
#ifndef AGENT_LOADS_H
#define AGENT_LOADS_H

#include "agent/balance/timesheet.h"
#include "common/base/arena.h"

/* Sets report's loads, and each timesheet's ahead. timesheets are by rank. A
 * rank of which too little is known counts as one of the ordinary ones. */
void loads_report(struct timesheet *const *sheets, size_t count,
                  Pb__Report *report, struct arena *arena);

#endif
