#include "agent/discover/members.h"

#include <signal.h>

#include "common/procfs.h"

void members_take(struct members *members, const struct census_result *result)
{
    size_t total = 1;

    for (size_t i = 0; i < result->world_count; i++)
        total += result->worlds[i].member_count;
    members->list = xreallocarray(members->list, total, sizeof(struct member));
    members->count = 0;
    for (size_t i = 0; i < result->world_count; i++)
        for (size_t j = 0; j < result->worlds[i].member_count; j++)
            members->list[members->count++] = result->worlds[i].members[j];
}

void members_kill(const struct members *members)
{
    for (size_t i = 0; i < members->count; i++) {
        const struct member *member = &members->list[i];
        struct proc_stat stat;

        if (procfs_stat_of(member->pid, &stat) == 0 &&
            stat.start_ticks == member->start_ticks)
            kill(member->pid, SIGKILL);
    }
}
