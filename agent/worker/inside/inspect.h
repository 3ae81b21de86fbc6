/* inspect.h - what a process runs, and where it enters MPI. */
#ifndef AGENT_INSPECT_H
#define AGENT_INSPECT_H

#include "agent/unwind/process.h"
#include "worker.pb-c.h"

/* Loads all of the process's modules, so that its stacks can still be unwound
 * after its death. The reply lies in arena. */
Pb__InspectReply *inspect_process(struct process *process, struct arena *arena);

#endif
