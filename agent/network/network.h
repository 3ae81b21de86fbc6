/* network.h - whether a world that has gone still moves bytes, and which of
 * its links are dead. While it advances, nothing is read. */
#ifndef AGENT_NETWORK_H
#define AGENT_NETWORK_H

#include "agent/watch/sense.h"

extern const struct sense network_sense;

#endif
