/* mark.h - a sign of progress for ranks whose registers cannot be had. */
#ifndef AGENT_MARK_H
#define AGENT_MARK_H

#include "agent/unwind/process.h"

/* Computes the mark that worker.proto describes. Returns false if there is
 * none. */
bool mark_stack(struct process *process, uint64_t *mark);

#endif
