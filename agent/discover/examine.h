/* examine.h - finds out a process's owner, job and rank. */
#ifndef AGENT_EXAMINE_H
#define AGENT_EXAMINE_H

#include "agent/discover/processes.h"

/* Whether process has run another program since it was examined, or never was.
 * If so, brings its uid up to date. */
bool examine_is_needed(struct processes *processes, struct process *process);

/* Looks for its job too if with_job is set. Returns 0, or -1 if a read is
 * stuck. */
int examine(struct processes *processes, struct process *process,
            bool with_job);

/* The same with an environment at hand, such as what is left of a dead one's.
 */
void examine_with(struct processes *processes, struct process *process,
                  const struct strings *environment, bool with_job);

#endif
