/* peers.h - the agents' connections, by node. Event-loop thread only. */
#ifndef DAEMON_PEERS_H
#define DAEMON_PEERS_H

#include <jansson.h>

#include "common/config/config.h"
#include "common/wire/channel.h"

struct peers;

struct peers_owner {
    void (*on_message)(void *owner, const char *node,
                       const ProtobufCMessage *message);
    void *owner;
};

/* Reads the key and listens. Returns NULL on failure. */
struct peers *peers_create(struct event_base *base, const struct config *config,
                           const struct peers_owner *owner, struct error *err);

/* Accepts NULL. */
void peers_destroy(struct peers *peers);

/* Of the nodes that are connected. */
size_t peers_count(const struct peers *peers);

/* Reads the key again. A new one ends all connections. Returns 0, or -1 with
 * nothing changed. */
int peers_load_key(struct peers *peers, const struct config *config,
                   struct error *err);

/* Returns 0, or -1 if the node is not connected or does not read. */
int peers_send(struct peers *peers, const char *node,
               const ProtobufCMessage *message);

/* When the node's present connection began, or -1 if it has none. */
int64_t peers_connected_ms(const struct peers *peers, const char *node);

/* For each node that has left and is not back, when it left. Only to read. */
json_t *peers_departed(const struct peers *peers);

#endif
