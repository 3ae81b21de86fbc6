/* locks.h - who holds the file lock that a thread waits for. */
#ifndef AGENT_LOCKS_H
#define AGENT_LOCKS_H

#include "agent/watch/roster.h"

struct locks;

/* A snapshot of /proc/locks, which lives in arena. */
struct locks *locks_read(struct arena *arena);

struct lock_wait {
    const char *kind; /* as filecall_lock() gives it */
    pid_t pid;
    uint64_t device;
    uint64_t inode; /* 0 if the kernel does not say */
    const char *path;
};

/* The result lives in the snapshot's arena. */
Pb__Lock *locks_holder(struct locks *locks, const struct lock_wait *wait,
                       const struct roster *roster);

#endif
