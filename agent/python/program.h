/* program.h - what PyTorch adds to the inspection of a process. For a worker.
 */
#ifndef AGENT_PYTHON_PROGRAM_H
#define AGENT_PYTHON_PROGRAM_H

#include "agent/unwind/process.h"
#include "worker.pb-c.h"

/* A process with PyTorch loaded is a parallel program, with further entries
 * for tripwires, unless it only launches one. */
void program_inspect_torch(struct process *process, Pb__InspectReply *reply,
                           struct arena *arena);

#endif
