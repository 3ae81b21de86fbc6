/* mark.h - recognises the processes of one `jobpulse run` that Slurm has
 * started, and that are therefore not its descendants. */
#ifndef AGENT_DISCOVER_MARK_H
#define AGENT_DISCOVER_MARK_H

#include "agent/discover/processes.h"

/* Whether an environment is that of a process of this run in this Slurm job. A
 * job that the run submits inherits its mark, and does not count. */
bool mark_is_in(const struct strings *environment, const char *run,
                const char *slurm_job);

/* For a process that is not in scope: brings it in if it is ours and has the
 * mark. Other users' environments are never read. Returns -1 if the read is
 * stuck, or else 0. */
int mark_examine(struct processes *processes, struct process *process,
                 const char *run);

#endif
