/* probe.h - whether the storage behind a path answers, and whether it has room.
 *
 * A probe runs in a worker of its own, as the process's user and in its view of
 * the file system, and creates and alters nothing. One that is stuck cannot be
 * killed, so it is left to wait: a user has at most one for each file system,
 * and its silence answers all further questions. Safe from any thread. */
#ifndef AGENT_PROBE_H
#define AGENT_PROBE_H

#include <stdbool.h>
#include <sys/types.h>

#include "agent/worker/mounts.h"
#include "worker.pb-c.h"

/* The longest that a call waits, and only when it starts a probe. */
#define PROBE_WAIT_MS 200
/* A probe that has been silent for this long blocks. */
#define PROBE_BLOCKS_MS 1000
#define PROBE_MAX_PER_USER 4
#define PROBE_MAX_PER_NODE 16

/* A live process, whose user and view count. */
struct probe_view {
    const char *worker_program;
    uid_t uid;
    pid_t pid;
    int dir; /* its /proc directory */
};

enum probe_outcome {
    PROBE_UNKNOWN, /* no probe could be started */
    PROBE_PENDING, /* ask again in the next interval */
    PROBE_ANSWERS,
    PROBE_BLOCKS,
};

struct probe {
    enum probe_outcome outcome;
    int64_t silent_ms;     /* if it is pending or blocks */
    Pb__Shortage shortage; /* known only if it answers */
    bool special;          /* the path is a FIFO, a socket or a device */
    const char *path;      /* with the symbolic links resolved so far */
    struct mount mount;    /* its texts are NULL if it is not known */
};

/* path is absolute, and need not exist. Texts are in arena. */
struct probe probe_storage(const struct probe_view *view, const char *path,
                           struct arena *arena);

/* Ends the probes that have answered and that nobody asks about any more. */
void probe_sweep(void);

/* The process's RLIMIT_FSIZE in bytes, or UINT64_MAX without one. */
uint64_t probe_size_limit(int dir);

#endif
