#include "agent/sample/perf.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_open(struct perf_event_attr *attributes, pid_t tid)
{
    attributes->size = sizeof(*attributes);
    attributes->disabled = 1;
    attributes->exclude_kernel = 1;
    attributes->exclude_hv = 1;
    return (int)syscall(SYS_perf_event_open, attributes, tid, -1, -1,
                        PERF_FLAG_FD_CLOEXEC);
}

int perf_start(int fd, unsigned count)
{
    return ioctl(fd, PERF_EVENT_IOC_REFRESH, count);
}
