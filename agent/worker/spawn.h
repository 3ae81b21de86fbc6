/* spawn.h - starting a worker's process with nothing of the agent's. Safe in a
 * program with many threads. */
#ifndef AGENT_SPAWN_H
#define AGENT_SPAWN_H

#include <sys/types.h>

#include "common/base/arena.h"

struct credentials {
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    size_t group_count;
};

/* Reads those of the process with the /proc directory proc. Returns 0, or -1
 * with errno set: EPERM if it is not uid's alone. */
int spawn_read_credentials(int proc, uid_t uid, struct credentials *credentials,
                           struct arena *arena);

/* Runs program with credentials, or with ours if that is NULL. Returns the pid
 * and sets *channel, or -1 with errno set. A later failure to start arrives on
 * the channel, through packet_send_failure(). */
pid_t spawn_worker(const char *program, const struct credentials *credentials,
                   int *channel);

/* Closes every descriptor from first on. Async-signal-safe. */
void spawn_close_from(int first);

#endif
