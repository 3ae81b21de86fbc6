#include "agent/storage/locks.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/wire/codec.h"

enum {
    MAX_LINES = 100000,
    MAX_DESCRIPTORS = 1024,
};

/* A request that waits, and the lock in its way. */
struct waiter {
    struct entry *entry;
    struct entry *blocker;
};

/* "1: POSIX  ADVISORY  WRITE 4711 08:01:1234 0 EOF", with "->" after the number
 * for a request that waits for the lock above it. */
struct entry {
    bool waits;
    const char *kind;
    const char *access;
    pid_t pid; /* -1 for a lock that belongs to an open file */
    uint64_t device;
    uint64_t inode;
    const char *range;
    Pb__Lock *holder; /* once it has been looked for */
};

struct locks {
    struct arena *arena;
    struct waiter *waiters;
    size_t count;
};

/* The texts of entry point into line. */
static bool parse(char *line, struct entry *entry)
{
    char *rest = strchr(line, ':');
    const char *pid;
    char *file;
    unsigned long major;
    unsigned long minor;

    if (!rest)
        return false;
    *entry = (struct entry){.waits = strstr(rest, "->") != NULL};
    entry->kind = strtok_r(rest + strspn(rest, ": ->"), " ", &rest);
    strtok_r(NULL, " ", &rest);
    entry->access = strtok_r(NULL, " ", &rest);
    pid = strtok_r(NULL, " ", &rest);
    file = strtok_r(NULL, " ", &rest);
    entry->range = strtok_r(NULL, "\n", &rest);
    if (!entry->range)
        return false;
    entry->pid = (pid_t)strtol(pid, NULL, 10);
    major = strtoul(file, &file, 16);
    minor = strtoul(file + (*file == ':'), &file, 16);
    entry->device = makedev(major, minor);
    entry->inode = strtoull(file + (*file == ':'), NULL, 10);
    return true;
}

struct locks *locks_read(struct arena *arena)
{
    struct locks *locks = arena_alloc(arena, 1, sizeof(*locks));
    FILE *file = fopen("/proc/locks", "re");
    struct entry *granted = NULL;
    char line[256];

    locks->arena = arena;
    if (!file)
        return locks;
    for (int i = 0; i < MAX_LINES && fgets(line, sizeof(line), file); i++) {
        struct entry *entry = arena_alloc(arena, 1, sizeof(*entry));

        if (!parse(arena_strdup(arena, line), entry))
            granted = NULL;
        else if (!entry->waits)
            granted = entry;
        else if (granted)
            ARENA_APPEND(arena, locks->waiters, locks->count,
                         ((struct waiter){entry, granted}));
    }
    fclose(file);
    return locks;
}

static bool descriptor_holds(int dir, int fd, const struct entry *lock)
{
    char name[32];
    char text[4096];
    char *rest = text;
    struct entry own;

    snprintf(name, sizeof(name), "fdinfo/%d", fd);
    if (procfs_read(dir, 0, name, text, sizeof(text)) < 0)
        return false;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (text_starts_with(line, "lock:") &&
            parse(line + strlen("lock:"), &own) && own.inode == lock->inode &&
            own.device == lock->device && text_equal(own.kind, lock->kind) &&
            text_equal(own.access, lock->access) &&
            text_equal(own.range, lock->range))
            return true;
    }
    return false;
}

static bool process_holds(int dir, const struct entry *lock, const char *path)
{
    int fds[MAX_DESCRIPTORS];
    size_t count = procfs_list(dir, "fd", fds, COUNT_OF(fds));
    char target[PATH_MAX];

    for (size_t i = 0; i < count && i < COUNT_OF(fds); i++) {
        if (procfs_descriptor(dir, fds[i], target, sizeof(target)) == 0 &&
            text_starts_with(target, path) &&
            descriptor_holds(dir, fds[i], lock))
            return true;
    }
    return false;
}

static Pb__Lock *identify(const struct entry *lock, const char *path,
                          const struct roster *roster, struct arena *arena)
{
    Pb__Lock *holder = codec_new(arena, &pb__lock__descriptor);
    struct proc_stat stat;
    /* The process that took a flock() may have left it to another. */
    bool named = lock->pid > 0 && procfs_stat_of(lock->pid, &stat) == 0;

    holder->holder_seen = true;
    if (named) {
        holder->has_holder_pid = true;
        holder->holder_pid = (uint32_t)lock->pid;
        holder->holder_name = text_scrub(arena_strdup(arena, stat.name));
    }
    for (size_t i = 0; i < roster->count && !holder->has_holder_rank; i++) {
        const struct subject *process = &roster->ranks[i]->process;

        if (!process->pid || !(named ? process->pid == lock->pid
                                     : process_holds(process->dir, lock, path)))
            continue;
        holder->has_holder_rank = holder->has_holder_pid = true;
        holder->holder_rank = roster->ranks[i]->number;
        holder->holder_pid = (uint32_t)process->pid;
        holder->holder_name =
            text_scrub(arena_strdup(arena, process->stat.name));
    }
    return holder;
}

static bool is_request(const struct entry *entry, const struct lock_wait *wait)
{
    return text_equal(entry->kind, wait->kind) &&
           (entry->pid == wait->pid ||
            (entry->pid < 0 && entry->device == wait->device)) &&
           (!wait->inode || entry->inode == wait->inode);
}

Pb__Lock *locks_holder(struct locks *locks, const struct lock_wait *wait,
                       const struct roster *roster)
{
    Pb__Lock *lock = codec_new(locks->arena, &pb__lock__descriptor);

    for (size_t i = 0; i < locks->count; i++) {
        struct entry *blocker = locks->waiters[i].blocker;

        if (!is_request(locks->waiters[i].entry, wait))
            continue;
        if (!blocker->holder)
            blocker->holder =
                identify(blocker, wait->path, roster, locks->arena);
        *lock = *blocker->holder;
        break;
    }
    if (text_equal(wait->kind, "FLOCK"))
        lock->kind = "flock";
    else
        lock->kind = text_equal(wait->kind, "POSIX") ? "posix" : "ofd";
    return lock;
}
