#include "agent/proc/freezer.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/procfs.h"

static const struct {
    const char *controller; /* as in /proc/PID/cgroup */
    const char *mount;
    const char *file;
    const char *frozen;
} freezers[] = {
    {":freezer:/", "/sys/fs/cgroup/freezer", "freezer.state", "FR"},
    {"0::/", "/sys/fs/cgroup", "cgroup.events", "frozen 1"},
    {"0::/", "/sys/fs/cgroup/unified", "cgroup.events", "frozen 1"},
};

bool freezer_holds(int dir)
{
    char groups[4096];

    if (procfs_read(dir, 0, "cgroup", groups, sizeof(groups)) < 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(freezers); i++) {
        const char *group = strstr(groups, freezers[i].controller);
        char path[PATH_MAX];
        char state[128];

        if (!group)
            continue;
        group += strlen(freezers[i].controller);
        snprintf(path, sizeof(path), "%s/%.*s/%s", freezers[i].mount,
                 (int)strcspn(group, "\n"), group, freezers[i].file);
        if (procfs_read(AT_FDCWD, 0, path, state, sizeof(state)) == 0 &&
            strstr(state, freezers[i].frozen))
            return true;
    }
    return false;
}
