/* desk.h - the agent's Unix socket, for commands and hooks on this node. It
 * knows each caller from the kernel, and relays queries to the daemon under
 * that uid. Event-loop thread only. */
#ifndef AGENT_DESK_H
#define AGENT_DESK_H

#include <sys/types.h>

#include "agent/service/uplink.h"

struct desk;

struct desk_owner {
    /* Any message but a Query. Returns 0, or -1 to refuse it. */
    int (*on_hook)(void *owner, uid_t caller, const ProtobufCMessage *message,
                   struct error *err);
    /* Whether ranks are watched through tripwires. */
    bool (*has_tripwires)(void *owner);
    void *owner;
};

/* Returns NULL on failure. */
struct desk *desk_create(struct event_base *base, const char *path,
                         struct uplink *uplink, const struct desk_owner *owner,
                         struct error *err);

/* Removes the socket. Accepts NULL. */
void desk_destroy(struct desk *desk);

/* Passes the daemon's answer to whoever asked. */
void desk_answer(struct desk *desk, const Pb__Answer *answer);

/* The connection to the daemon is down, so no answer will come. */
void desk_fail_queries(struct desk *desk);

#endif
