/* steps.h - the steps and phases that ranks report through jobpulse.h. They
 * count as progress, so this sense comes before those that look at that. */
#ifndef AGENT_STEPS_H
#define AGENT_STEPS_H

#include "agent/watch/sense.h"

extern const struct sense steps_sense;

#endif
