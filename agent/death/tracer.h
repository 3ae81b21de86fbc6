/* tracer.h - perf events that follow processes to their ends, and never stop
 * them. Root gets their stacks at signals and exits too. */
#ifndef AGENT_TRACER_H
#define AGENT_TRACER_H

#include "agent/death/registry.h"

struct tracer;

/* Follows the processes that tree starts from now on, or with -1 the whole
 * node. Returns NULL if the kernel refuses perf events. */
struct tracer *tracer_create(pid_t tree);

/* Accepts NULL. */
void tracer_destroy(struct tracer *tracer);

bool tracer_takes_stacks(const struct tracer *tracer);

/* An epoll descriptor that is readable when it is time to drain. */
int tracer_fd(const struct tracer *tracer);

/* Notes all that has happened so far, in order. Call it at least once a second.
 */
void tracer_drain(struct tracer *tracer, struct registry *registry);

#endif
