#include "agent/death/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int ring_open(struct ring *ring, struct perf_event_attr *attributes,
              const char *filter, struct ring_target target, int cpu,
              size_t bytes)
{
    int cause;

    attributes->size = sizeof(*attributes);
    attributes->disabled = 1;
    ring->bytes = MAX(bytes, (size_t)getpagesize());
    ring->fd = (int)syscall(SYS_perf_event_open, attributes, target.id, cpu, -1,
                            PERF_FLAG_FD_CLOEXEC |
                                (target.is_cgroup ? PERF_FLAG_PID_CGROUP : 0));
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

static void send_descriptors(int socket, const int fds[2])
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(2 * sizeof(int))];
    } control = {{CMSG_LEN(2 * sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    struct msghdr message = {.msg_control = &control,
                             .msg_controllen = sizeof(control)};

    memcpy(CMSG_DATA(&control.header), fds, 2 * sizeof(int));
    sendmsg(socket, &message, MSG_DONTWAIT);
}

/* A socket that holds itself and the event in its own queue is garbage, which
 * Linux collects in the background since 6.9, and at once before that. */
void ring_abandon(struct ring *ring)
{
    int pair[2];

    ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0);
    if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, pair) < 0) {
        ring_close(ring);
        return;
    }
    send_descriptors(pair[0], (int[]){pair[1], ring->fd});
    ring_close(ring);
    close(pair[1]);
    close(pair[0]);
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
