/* outposts.h - the agents that `jobpulse run` has on the other nodes of a Slurm
 * allocation, reached through srun's standard streams. Event-loop thread only.
 */
#ifndef DAEMON_OUTPOSTS_H
#define DAEMON_OUTPOSTS_H

#include "common/wire/channel.h"

struct outposts;

struct outposts_owner {
    void (*on_message)(void *owner, const char *node,
                       const ProtobufCMessage *message);
    /* An agent has gone, whether it was asked to or not. */
    void (*on_left)(void *owner, const char *node);
    /* srun has ended. complaint is what it said, if it started no agent, and
     * else NULL. */
    void (*on_end)(void *owner, const char *complaint);
    void *owner;
};

/* Takes over fd, a socket that is all three of srun's streams. */
struct outposts *outposts_create(struct event_base *base, int fd,
                                 const struct outposts_owner *owner);

/* The rest accept NULL, which stands for no srun. */
void outposts_destroy(struct outposts *all);

/* To that node's agent, if there is one; or with NULL to all. */
void outposts_send(struct outposts *all, const char *node,
                   const ProtobufCMessage *message);

/* Has the agents send their last reports and leave. */
void outposts_dismiss(struct outposts *all);

/* Whether srun still runs. */
bool outposts_are_expected(const struct outposts *all);

/* How many agents are connected. */
size_t outposts_count(const struct outposts *all);

#endif
