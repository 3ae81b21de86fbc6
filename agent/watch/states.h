/* states.h - which of a world's ranks are in which state, for a report. */
#ifndef AGENT_STATES_H
#define AGENT_STATES_H

#include "agent/watch/roster.h"

/* Sets the report's ranks and states, and what follows from them: ended,
 * starting, and a rank's pause. What was seen before fresh_ms does not count.
 */
void states_report(const struct roster *roster, int64_t fresh_ms,
                   Pb__Report *report, struct arena *arena);

#endif
