/* deaths.h - the sense that reports how a world's ranks have ended. */
#ifndef AGENT_DEATHS_H
#define AGENT_DEATHS_H

#include "agent/watch/sense.h"

/* The longest that one report spends on the stacks of the dead. */
#define DEATHS_TIMEOUT_MS 4000

extern const struct sense deaths_sense;

#endif
