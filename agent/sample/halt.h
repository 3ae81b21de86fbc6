/* halt.h - a running thread's registers and stack through ptrace.
 *
 * This stops the thread for a moment and can make one of its system calls fail
 * with EINTR. It is the last resort, for the dump of a suspected hang where
 * perf events are refused. */
#ifndef AGENT_HALT_H
#define AGENT_HALT_H

#include "agent/sample/sampler.h"

/* Like sampler_run(), for one sample of each thread. */
void halt_run(const struct sampling *sampling);

#endif
