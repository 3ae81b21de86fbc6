/* frames.h - from the machine's frames to those that a programmer expects. */
#ifndef AGENT_FRAMES_H
#define AGENT_FRAMES_H

#include "agent/unwind/walk.h"
#include "worker.pb-c.h"

/* Of a deeper stack, the middle is left out. */
#define FRAMES_MAX 256

/* Names the frames, puts back those that tail calls into MPI have replaced,
 * and with lines expands inlined functions. The reply lies in arena. */
Pb__UnwindReply *frames_describe(struct process *process, struct memory *memory,
                                 const struct walk *walk, bool lines,
                                 struct arena *arena);

#endif
