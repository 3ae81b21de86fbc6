/* balance.h - the sense that reports how a world's ranks spend their time. */
#ifndef AGENT_BALANCE_H
#define AGENT_BALANCE_H

#include "agent/watch/sense.h"

extern const struct sense balance_sense;

#endif
