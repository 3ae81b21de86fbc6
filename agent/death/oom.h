/* oom.h - which SIGKILLs came from the kernel's killer of memory hogs. It reads
 * the node's count of kills, and that of each rank's memory cgroup. */
#ifndef AGENT_OOM_H
#define AGENT_OOM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Start with oom_start(). */
struct oom {
    uint64_t kills;     /* on the node */
    uint64_t unclaimed; /* recent ones */
    int64_t seen_ns;    /* when the latest was noticed */
    int64_t after_ns;   /* the earliest that is unclaimed came after this */
    int64_t read_ns;
};

/* One process's cgroup. Start from {0}, and end with oom_group_clear(). */
struct oom_group {
    char *counter; /* its path, or NULL */
    uint64_t kills;
};

struct oom oom_start(int64_t now_ns);
void oom_refresh(struct oom *oom, int64_t now_ns);

/* Keeps what it had if the process is gone. */
void oom_group_find(struct oom_group *group, pid_t pid);
void oom_group_clear(struct oom_group *group);

/* Whether a kill for memory accounts for a SIGKILL at that time, in that group.
 * Each accounts for one, so ask about the earliest first. */
bool oom_claim(struct oom *oom, const struct oom_group *group, int64_t at_ns);

#endif
