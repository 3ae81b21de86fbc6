/* opening.h - opens a process in /proc for a worker, and only if the worker's
 * user could have done so. */
#ifndef AGENT_OPENING_H
#define AGENT_OPENING_H

#include <stdint.h>
#include <sys/types.h>

#include "agent/worker/packet.h"

/* The caller sets pid and uid, and closes fds. */
struct opening {
    uint32_t pid;
    uid_t uid;
    gid_t gid;             /* the process's, if it opened; else unchanged */
    struct packet_fds fds; /* -1 if it has ended, or is not that user's */
};

/* Never blocks. */
void opening_without_memory(struct opening *opening);

/* Returns 0, or -1 with nothing changed if time ran out. */
int opening_with_memory(struct opening *opening, int timeout_ms);

#endif
