#include "agent/death/scope.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/base/alloc.h"

/* The first namespace has a fixed number. */
bool scope_is_contained(void)
{
    char link[32] = "";

    return readlink("/proc/self/ns/pid", link, sizeof(link) - 1) > 0 &&
           strcmp(link, "pid:[4026531836]") != 0;
}

int scope_open_cgroup(void)
{
    /* The controller belongs to version 2 unless version 1 has mounted it. */
    static const char *const mounts[] = {"/sys/fs/cgroup/perf_event",
                                         "/sys/fs/cgroup/unified",
                                         "/sys/fs/cgroup"};

    for (size_t i = 0; i < COUNT_OF(mounts); i++) {
        int fd = open(mounts[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);

        if (fd < 0)
            continue;
        if (faccessat(fd, "cgroup.procs", F_OK, 0) == 0)
            return fd;
        close(fd);
    }
    return -1;
}
