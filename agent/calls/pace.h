/* pace.h - the sense that tells how many calls the ranks complete. */
#ifndef AGENT_PACE_H
#define AGENT_PACE_H

#include "agent/watch/sense.h"

extern const struct sense pace_sense;

#endif
