#include "agent/death/oom.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/procfs.h"

#define CGROUPS "/sys/fs/cgroup"
/* A large process takes its time to die. */
#define RECENT_NS INT64_C(10000000000)

static int read_kills(const char *path, uint64_t *kills)
{
    char text[16384];

    if (procfs_read(AT_FDCWD, 0, path, text, sizeof(text)) < 0 ||
        !strstr(text, "oom_kill "))
        return -1;
    *kills = procfs_field(text, "oom_kill ", 10);
    return 0;
}

struct oom oom_start(int64_t now_ns)
{
    struct oom oom = {.read_ns = now_ns};

    read_kills("/proc/vmstat", &oom.kills);
    return oom;
}

void oom_refresh(struct oom *oom, int64_t now_ns)
{
    uint64_t before = oom->kills;

    if (now_ns - oom->seen_ns > RECENT_NS)
        oom->unclaimed = 0;
    if (read_kills("/proc/vmstat", &oom->kills) == 0 && oom->kills > before) {
        if (oom->unclaimed == 0)
            oom->after_ns = oom->read_ns;
        oom->unclaimed += oom->kills - before;
        oom->seen_ns = now_ns;
    }
    oom->read_ns = now_ns;
}

/* text is the process's cgroup file. The caller frees the result. */
static char *find_counter(const char *text)
{
    const char *first = strstr(text, ":memory:");
    const char *second = strstr(text, "0::");
    const char *path = first ? first + strlen(":memory:") : NULL;

    if (path)
        return xasprintf(CGROUPS "/memory%.*s/memory.oom_control",
                         (int)strcspn(path, "\n"), path);
    if (!second)
        return NULL;
    path = second + strlen("0::");
    return xasprintf(CGROUPS "%.*s/memory.events", (int)strcspn(path, "\n"),
                     path);
}

void oom_group_find(struct oom_group *group, pid_t pid)
{
    char path[32];
    char text[4096];

    snprintf(path, sizeof(path), "/proc/%d/cgroup", pid);
    if (procfs_read(AT_FDCWD, 0, path, text, sizeof(text)) < 0)
        return;
    oom_group_clear(group);
    group->counter = find_counter(text);
    if (group->counter && read_kills(group->counter, &group->kills) < 0)
        oom_group_clear(group);
}

void oom_group_clear(struct oom_group *group)
{
    free(group->counter);
    *group = (struct oom_group){0};
}

bool oom_claim(struct oom *oom, const struct oom_group *group, int64_t at_ns)
{
    uint64_t kills;

    if (oom->unclaimed == 0 || at_ns < oom->after_ns ||
        (group->counter && read_kills(group->counter, &kills) == 0 &&
         kills == group->kills))
        return false;
    oom->unclaimed--;
    return true;
}
