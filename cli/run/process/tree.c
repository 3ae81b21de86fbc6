#include "cli/run/process/tree.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/arena.h"
#include "common/base/text.h"
#include "common/procfs.h"

#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424 /* on every architecture */
#endif

struct process {
    pid_t pid;
    struct proc_stat stat; /* its start, with pid, names one process for good */
};

static bool look_up(pid_t pid, struct process *process)
{
    process->pid = pid;
    return procfs_stat_of(pid, &process->stat) == 0;
}

static struct process *list_processes(struct arena *arena, size_t *count)
{
    DIR *listing = opendir("/proc");
    struct process *all = NULL;
    const struct dirent *entry;

    while (listing && (entry = readdir(listing))) {
        struct process process;
        uint64_t pid;

        if (text_to_number(entry->d_name, INT_MAX, &pid) &&
            look_up((pid_t)pid, &process))
            ARENA_APPEND(arena, all, *count, process);
    }
    if (listing)
        closedir(listing);
    return all;
}

/* Moves the children of parent to all[found] and on. Returns the new found. */
static size_t gather_children(struct process *all, size_t count, size_t found,
                              struct process parent)
{
    for (size_t i = found; i < count; i++) {
        struct process child = all[i];

        /* An older "child" names an earlier holder of the pid. */
        if (child.stat.parent != parent.pid ||
            child.stat.start_ticks < parent.stat.start_ticks)
            continue;
        all[i] = all[found];
        all[found++] = child;
    }
    return found;
}

static void signal_process(const struct process *process, int number)
{
    int directory = procfs_open(process->pid);
    struct proc_stat now;

    if (directory < 0)
        return;
    /* Before Linux 5.1, and under some seccomp filters, there is only kill. */
    if (procfs_stat(directory, 0, &now) == 0 &&
        now.start_ticks == process->stat.start_ticks &&
        syscall(SYS_pidfd_send_signal, directory, number, NULL, 0) < 0 &&
        errno != ESRCH)
        kill(process->pid, number);
    close(directory);
}

size_t tree_signal(pid_t root, enum tree_reach reach, int number)
{
    struct arena *arena = arena_create();
    size_t count = 0, found = 0, living = 0;
    struct process *all = list_processes(arena, &count);
    struct process top;

    if (look_up(root, &top))
        found = gather_children(all, count, 0, top);
    for (size_t i = 0; i < found; i++) {
        if (reach == TREE_DESCENDANTS)
            found = gather_children(all, count, found, all[i]);
        if (procfs_exited(&all[i].stat))
            continue;
        living++;
        if (number != 0)
            signal_process(&all[i], number);
    }
    arena_destroy(arena);
    return living;
}

bool tree_is_stopped(pid_t pid)
{
    struct process process;

    return look_up(pid, &process) && process.stat.state == 'T';
}
