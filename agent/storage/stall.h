/* stall.h - the threads of a world's processes that stay blocked in file I/O.
 * It reads only those files of /proc that never wait. */
#ifndef AGENT_STALL_H
#define AGENT_STALL_H

#include "agent/storage/probe.h"
#include "agent/watch/roster.h"

/* Further blocked threads of a world on one node go unnoticed. */
#define STALLS_MAX 4096

/* A file that a thread may be blocked on. */
struct place {
    const char *path;
    struct mount mount;
    bool examined; /* a probe of this very path has answered */
    bool special;  /* and found no regular file */
};

struct stall {
    struct arena *arena; /* holds the stall itself */
    uint32_t rank;
    pid_t pid;
    pid_t tid;
    uint64_t start_ticks;
    struct proc_syscall call;
    struct proc_io io;
    uint64_t run_ns;
    int64_t since_ms;
    bool in_background; /* not the main thread, which runs meanwhile */

    /* Left for others to fill. */
    bool located;
    bool guessed; /* the call does not tell which of the places it is */
    struct place *places;
    size_t place_count;
    pid_t holder; /* of the lock that it waits for */
    uint64_t holder_bytes;
    int64_t holder_idle_since_ms;
};

/* Start from {0}. */
struct stalls {
    struct stall **list; /* by rank */
    size_t count;
};

/* Keeps the stalls that last, and adds new ones. */
void stalls_update(struct stalls *stalls, const struct roster *roster,
                   int64_t now_ms);

void stalls_clear(struct stalls *stalls);

#endif
