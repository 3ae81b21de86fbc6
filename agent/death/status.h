/* status.h - how a process that is not our child has ended. */
#ifndef AGENT_STATUS_H
#define AGENT_STATUS_H

#include "agent/death/life.h"

/* A descriptor that becomes readable at the end, or -1 before Linux 5.3. */
int status_open_pidfd(pid_t pid);

/* Whether all of its threads have ended. */
bool status_has_ended(const struct life *life);

/* The wait status of one that has, from its zombie or, since Linux 6.15, from
 * its pidfd. Else LIFE_NO_STATUS. */
int status_read(const struct life *life);

#endif
