#include "agent/proc/memfd.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/procfs.h"

static uint64_t mount_of(int self, int fd)
{
    char name[32];
    char text[256];

    snprintf(name, sizeof(name), "fdinfo/%d", fd);
    if (procfs_read(self, 0, name, text, sizeof(text)) < 0)
        return UINT64_MAX;
    return procfs_field(text, "mnt_id:", 10);
}

static bool is_named(int dir, int fd, const char *link)
{
    char target[128];

    return procfs_descriptor(dir, fd, target, sizeof(target)) == 0 &&
           strcmp(target, link) == 0;
}

/* A user can give any file that name, or swap the descriptor meanwhile. So it
 * is pinned first, and opened only if it is on the mount of all memfds. */
static int open_checked(int dir, int fd, const char *link, int access)
{
    int self = open("/proc/self", O_PATH | O_DIRECTORY | O_CLOEXEC);
    int ours = memfd_create("mount", MFD_CLOEXEC);
    int result = -1;
    char name[32];
    uint64_t mount;
    int pinned;

    snprintf(name, sizeof(name), "fd/%d", fd);
    pinned = openat(dir, name, O_PATH | O_CLOEXEC);
    mount = mount_of(self, pinned);
    if (mount != UINT64_MAX && mount == mount_of(self, ours) &&
        is_named(self, pinned, link)) {
        snprintf(name, sizeof(name), "fd/%d", pinned);
        result = openat(self, name, access | O_CLOEXEC | O_NONBLOCK);
    }
    close(pinned);
    close(ours);
    close(self);
    return result;
}

int memfd_open(int dir, const char *name, int access)
{
    int fds[MEMFD_MAX_SEARCHED];
    size_t count = procfs_list(dir, "fd", fds, COUNT_OF(fds));
    char link[96];

    snprintf(link, sizeof(link), "/memfd:%s (deleted)", name);
    for (size_t i = 0; i < count && i < COUNT_OF(fds); i++) {
        if (is_named(dir, fds[i], link))
            return open_checked(dir, fds[i], link, access);
    }
    return -1;
}
