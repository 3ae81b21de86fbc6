/* While the kernel hands out no new pid, a refresh costs one small read. */
#include "agent/discover/processes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

enum {
    /* A crowded node is listed less often, so that the cost stays level. */
    PROCESSES_PER_MS = 5,
    FEW_PROCESSES = 2000,
    MAX_DELAY_MS = 10000,
    MAX_DEPTH = 64,
};

static void free_process(struct process *process)
{
    profile_destroy(process->profile);
    free(process);
}

static void forget(struct processes *processes, struct process *process)
{
    processes->changed |=
        process->is_member || process->placement.job.scheduler;
    HASH_DEL(processes->table, process);
    free_process(process);
}

void processes_clear(struct processes *processes)
{
    struct process *process = processes->table;

    HASH_CLEAR(hh, processes->table);
    while (process) {
        struct process *next = process->hh.next;

        free_process(process);
        process = next;
    }
}

struct process *processes_find(const struct processes *processes, pid_t pid)
{
    struct process *process;

    HASH_FIND_INT(processes->table, &pid, process);
    return process;
}

static struct process *learn(struct processes *processes, pid_t pid,
                             int64_t now_ms, int depth)
{
    struct process *process = processes_find(processes, pid);
    const struct process *parent;
    struct proc_stat stat;

    if (process || depth > MAX_DEPTH || procfs_stat_of(pid, &stat) < 0)
        return process;
    parent = learn(processes, stat.parent, now_ms, depth + 1);
    /* Its parent has just exited: the next scan finds who adopted it. */
    if (!parent && procfs_stat_of(pid, &stat) == 0)
        parent = learn(processes, stat.parent, now_ms, depth + 1);
    process = xcalloc(1, sizeof(*process));
    process->pid = pid;
    process->stat = stat;
    process->listed = true;
    process->in_scope = !processes->root || stat.parent == processes->root ||
                        (parent && parent->in_scope);
    process->seen_ms = now_ms;
    HASH_ADD_INT(processes->table, pid, process);
    processes->due_ms = now_ms;
    return process;
}

/* The next refresh lists again, though no process may have started. */
static void note_failure(struct processes *processes)
{
    if (!procfs_is_shortage(errno))
        return;
    log_seldom(&processes->shortages, LOG_LEVEL_WARNING,
               "looking for jobs in /proc: %s; hangs may be missed meanwhile",
               strerror(errno));
    processes->last_pid[0] = '\0';
}

static void note_entry(struct processes *processes, pid_t pid, ino_t inode,
                       int64_t now_ms)
{
    struct process *process = processes_find(processes, pid);
    struct proc_stat stat;

    if (process && process->inode && process->inode != inode &&
        (procfs_stat_of(pid, &stat) < 0 ||
         stat.start_ticks != process->stat.start_ticks))
        forget(processes, process);
    process = learn(processes, pid, now_ms, 0);
    if (process) {
        process->inode = inode;
        process->listed = true;
    } else {
        note_failure(processes);
    }
}

static void list_processes(struct processes *processes, int64_t now_ms)
{
    DIR *proc = opendir("/proc");
    const struct dirent *entry;
    struct process *process;
    struct process *next;

    if (!proc) {
        note_failure(processes);
        return;
    }
    while ((entry = readdir(proc))) {
        uint64_t pid;

        if (text_to_number(entry->d_name, INT_MAX, &pid))
            note_entry(processes, (pid_t)pid, entry->d_ino, now_ms);
    }
    closedir(proc);
    HASH_ITER (hh, processes->table, process, next) {
        if (process->listed)
            process->listed = false;
        else
            forget(processes, process);
    }
    processes->listed_ms = now_ms;
}

static bool pids_were_used(struct processes *processes)
{
    char text[128];
    const char *last;

    if (procfs_read(AT_FDCWD, 0, "/proc/loadavg", text, sizeof(text)) < 0 ||
        !(last = strrchr(text, ' ')))
        return true;
    if (strcmp(last, processes->last_pid) == 0)
        return false;
    snprintf(processes->last_pid, sizeof(processes->last_pid), "%s", last);
    return true;
}

void processes_prompt(struct processes *processes, pid_t pid, int64_t now_ms)
{
    struct process *process = learn(processes, pid, now_ms, 0);

    if (process)
        process->due_ms = now_ms;
}

struct process *processes_get_dead(struct processes *processes, pid_t pid,
                                   const struct process *parent)
{
    struct process *process = processes_find(processes, pid);

    if (!process) {
        process = xcalloc(1, sizeof(*process));
        process->pid = pid;
        process->stat.parent = parent->pid;
        HASH_ADD_INT(processes->table, pid, process);
    }
    if (!process->examined)
        process->uid = parent->uid;
    return process;
}

void processes_refresh(struct processes *processes, bool suspect_exit,
                       int64_t now_ms)
{
    int64_t crowd = (int64_t)HASH_COUNT(processes->table) - FEW_PROCESSES;
    int64_t age_ms = now_ms - processes->listed_ms;

    if (age_ms < MAX_DELAY_MS && age_ms < crowd / PROCESSES_PER_MS)
        return;
    if (pids_were_used(processes) || suspect_exit)
        list_processes(processes, now_ms);
}
