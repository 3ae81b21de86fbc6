#include "agent/death/status.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/procfs.h"

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

/* The first version of the kernel's pidfd_info, which older headers lack. */
struct exit_info {
    uint64_t mask;
    uint64_t cgroup;
    uint32_t ids[11];
    int32_t status;
};
#define GET_INFO _IOWR(0xFF, 11, struct exit_info)
#define INFO_EXIT (1U << 3)

int status_open_pidfd(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

static bool is_same(const struct life *life, const struct proc_stat *stat)
{
    return !life->start_ticks || stat->start_ticks == life->start_ticks;
}

bool status_has_ended(const struct life *life)
{
    struct proc_stat stat;

    return procfs_stat_of(life->pid, &stat) < 0 || !is_same(life, &stat) ||
           procfs_exited(&stat);
}

static int from_zombie(const struct life *life)
{
    struct proc_stat stat;
    char path[32];
    char text[1200];

    snprintf(path, sizeof(path), "/proc/%d/stat", life->pid);
    if (procfs_read(AT_FDCWD, 0, path, text, sizeof(text)) < 0 ||
        procfs_parse_stat(text, &stat) < 0 || !is_same(life, &stat) ||
        !procfs_exited(&stat))
        return LIFE_NO_STATUS;
    return (int)strtol(strrchr(text, ' '), NULL, 10);
}

int status_read(const struct life *life)
{
    struct exit_info info = {.mask = INFO_EXIT};
    /* First, as the pidfd tells only once the zombie is gone. */
    int status = from_zombie(life);

    if (life->pidfd >= 0 && ioctl(life->pidfd, GET_INFO, &info) == 0 &&
        info.mask & INFO_EXIT)
        return info.status;
    return status;
}
