/* ring.h - a perf event on one CPU, and the records that it has written. */
#ifndef AGENT_RING_H
#define AGENT_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define RING_MAX_RECORD_BYTES 65536

struct ring_target {
    int id; /* a pid, -1 for all processes, or a cgroup's descriptor */
    bool is_cgroup;
};

struct ring {
    int fd;
    struct perf_event_mmap_page *page; /* followed by the records */
    size_t bytes;
};

/* filter may be NULL, and bytes is a power of two. Returns 0 with the event
 * enabled, or -1 with errno set. */
int ring_open(struct ring *ring, struct perf_event_attr *attributes,
              const char *filter, struct ring_target target, int cpu,
              size_t bytes);

void ring_close(struct ring *ring);

/* Like ring_close(), but leaves it to the kernel to release the event later.
 * Releasing a tracepoint's last event takes about 0.1 s. */
void ring_abandon(struct ring *ring);

/* The header of the oldest record. Its size is 0 if there is none. */
struct perf_event_header ring_peek(const struct ring *ring);

/* Copies size bytes of the oldest record, from offset on. */
void ring_read(const struct ring *ring, size_t offset, void *bytes,
               size_t size);

/* Lets the kernel overwrite the oldest record, which has that size. */
void ring_skip(struct ring *ring, size_t size);

#endif
