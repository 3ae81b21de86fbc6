/* perf.h - perf events on one thread, which see user space alone and so need
 * no privilege. */
#ifndef AGENT_PERF_H
#define AGENT_PERF_H

#include <linux/perf_event.h>
#include <sys/types.h>

/* Opens attributes, disabled. Returns a descriptor, or -1 with errno set. */
int perf_open(struct perf_event_attr *attributes, pid_t tid);

/* Enables the event until it has overflowed count times. */
int perf_start(int fd, unsigned count);

#endif
