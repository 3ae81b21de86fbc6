/* remains.h - the mappings of a process that has died, from the agent's list.
 */
#ifndef AGENT_REMAINS_H
#define AGENT_REMAINS_H

#include "agent/unwind/process.h"
#include "worker.pb-c.h"

/* The dead process that request is about. Its files are looked for through
 * proc, which may be -1. It lasts as does the result of process_get(). */
struct process *remains_get(const Pb__WorkerRequest *request, int proc);

#endif
