#include "agent/death/scope.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/base/alloc.h"

/* The machine's own namespaces have fixed numbers. */
static bool has_left(const char *path, const char *first)
{
    char link[32] = "";

    return readlink(path, link, sizeof(link) - 1) > 0 &&
           strcmp(link, first) != 0;
}

bool scope_is_contained(void)
{
    return has_left("/proc/self/ns/pid", "pid:[4026531836]");
}

static bool has(int dir, const char *name)
{
    return faccessat(dir, name, F_OK, 0) == 0;
}

/* The machine's root has release_agent in version 1, and no type in 2. */
static bool is_below_root(int dir)
{
    return has(dir, "cgroup.type") ||
           (has(dir, "tasks") && !has(dir, "release_agent"));
}

int scope_open_cgroup(void)
{
    /* The controller belongs to version 2 unless version 1 has mounted it. */
    static const char *const mounts[] = {"/sys/fs/cgroup/perf_event",
                                         "/sys/fs/cgroup/unified",
                                         "/sys/fs/cgroup"};

    if (!has_left("/proc/self/ns/cgroup", "cgroup:[4026531835]"))
        return -1;
    for (size_t i = 0; i < COUNT_OF(mounts); i++) {
        int fd = open(mounts[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);

        if (fd < 0)
            continue;
        if (is_below_root(fd))
            return fd;
        close(fd);
    }
    return -1;
}
