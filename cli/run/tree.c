#include "cli/run/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/arena.h"
#include "common/base/text.h"

#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424 /* on every architecture */
#endif

/* As proc(5) numbers the fields of /proc/PID/stat. */
enum {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_THREADS = 20,
    STAT_START = 22,
};

struct process {
    pid_t pid;
    pid_t parent;
    char state;
    uint64_t threads;
    uint64_t start; /* with pid, it names one process for good */
};

static int open_process(pid_t pid)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d", (int)pid);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool parse_stat(char *text, struct process *process)
{
    char *rest = strrchr(text, ')');
    const char *fields[STAT_START + 1] = {NULL};
    uint64_t parent;

    if (!rest)
        return false;
    strsep(&rest, " ");
    for (int i = STAT_STATE; i <= STAT_START; i++)
        fields[i] = strsep(&rest, " ");
    if (!text_to_number(fields[STAT_START], UINT64_MAX, &process->start) ||
        !text_to_number(fields[STAT_THREADS], INT_MAX, &process->threads) ||
        !text_to_number(fields[STAT_PARENT], INT_MAX, &parent))
        return false;
    process->state = fields[STAT_STATE][0];
    process->parent = (pid_t)parent;
    return true;
}

static bool read_stat(int directory, struct process *process)
{
    char text[1024] = "";
    int fd = openat(directory, "stat", O_RDONLY | O_CLOEXEC);
    ssize_t size;

    if (fd < 0)
        return false;
    size = read(fd, text, sizeof(text) - 1);
    close(fd);
    return size > 0 && parse_stat(text, process);
}

static bool look_up(pid_t pid, struct process *process)
{
    int directory = open_process(pid);
    bool found;

    if (directory < 0)
        return false;
    process->pid = pid;
    found = read_stat(directory, process);
    close(directory);
    return found;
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
        if (child.parent != parent.pid || child.start < parent.start)
            continue;
        all[i] = all[found];
        all[found++] = child;
    }
    return found;
}

static void signal_process(const struct process *process, int number)
{
    int directory = open_process(process->pid);
    struct process now;

    if (directory < 0)
        return;
    /* Before Linux 5.1, and under some seccomp filters, there is only kill. */
    if (read_stat(directory, &now) && now.start == process->start &&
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
        /* A process whose first thread has left shows as a zombie too. */
        if (all[i].state == 'Z' && all[i].threads <= 1)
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

    return look_up(pid, &process) && process.state == 'T';
}
