/* connector.h - forks, execs and exits from the kernel's process connector.
 * Most kernels keep it for root, and it is silent in containers. */
#ifndef AGENT_CONNECTOR_H
#define AGENT_CONNECTOR_H

#include "agent/death/registry.h"

/* Returns a descriptor that never blocks, or -1. */
int connector_open(void);

/* Accepts -1. */
void connector_close(int fd);

/* Notes what has happened to the registry's processes and their children. */
void connector_drain(int fd, struct registry *registry);

#endif
