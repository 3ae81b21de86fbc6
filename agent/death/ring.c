#include "agent/death/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

int ring_open(struct ring *ring, struct perf_event_attr *attributes,
              const char *filter, pid_t pid, int cpu, size_t bytes)
{
    int cause;

    attributes->size = sizeof(*attributes);
    attributes->disabled = 1;
    ring->bytes = MAX(bytes, (size_t)getpagesize());
    ring->fd = (int)syscall(SYS_perf_event_open, attributes, pid, cpu, -1,
                            PERF_FLAG_FD_CLOEXEC);
    if (ring->fd < 0)
        return -1;
    ring->page = mmap(NULL, getpagesize() + ring->bytes, PROT_READ | PROT_WRITE,
                      MAP_SHARED, ring->fd, 0);
    if (ring->page != MAP_FAILED &&
        (!filter || ioctl(ring->fd, PERF_EVENT_IOC_SET_FILTER, filter) == 0) &&
        ioctl(ring->fd, PERF_EVENT_IOC_ENABLE, 0) == 0)
        return 0;
    cause = errno;
    ring_close(ring);
    errno = cause;
    return -1;
}

void ring_close(struct ring *ring)
{
    if (ring->page != MAP_FAILED)
        munmap(ring->page, getpagesize() + ring->bytes);
    close(ring->fd);
}

void ring_read(const struct ring *ring, size_t offset, void *bytes, size_t size)
{
    const char *data = (const char *)ring->page + getpagesize();
    size_t start = (ring->page->data_tail + offset) & (ring->bytes - 1);
    size_t first = MIN(size, ring->bytes - start);

    memcpy(bytes, data + start, first);
    memcpy((char *)bytes + first, data, size - first);
}

struct perf_event_header ring_peek(const struct ring *ring)
{
    struct perf_event_header header = {0};

    if (__atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) !=
        ring->page->data_tail)
        ring_read(ring, 0, &header, sizeof(header));
    return header;
}

void ring_skip(struct ring *ring, size_t size)
{
    __atomic_store_n(&ring->page->data_tail, ring->page->data_tail + size,
                     __ATOMIC_RELEASE);
}
