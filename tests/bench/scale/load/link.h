/* link.h - one agent's connection to a daemon on loopback: TLS, the agent's
 * back-off, and a spool that is kept in memory. */
#ifndef LOAD_LINK_H
#define LOAD_LINK_H

#include "common/wire/channel.h"
#include "common/wire/tls.h"

/* What all links share. They keep the counts. */
struct fabric {
    struct event_base *base;
    struct tls *tls;
    uint16_t port;
    uint64_t connected;
    uint64_t connections; /* so far, as are the rest */
    uint64_t messages;
    uint64_t bytes;
    uint64_t acknowledged;
    int64_t connected_ms; /* when the latest connection came up */
};

struct link_owner {
    void (*on_up)(void *owner);
    void (*on_message)(void *owner, const ProtobufCMessage *message);
    void *owner;
};

/* A loop in which dialing yields to handshakes that are under way. Agents have
 * a machine each, and none keeps the daemon waiting while others dial. */
struct event_base *link_create_base(void);

/* Dials after delay. */
struct link *link_create(struct fabric *fabric, const char *node,
                         struct timeval delay, const struct link_owner *owner);
void link_destroy(struct link *link);

/* Drops message while the link is down. */
void link_send(struct link *link, const ProtobufCMessage *message);

/* Sends a copy of event, which it numbers, until that is acknowledged. */
void link_send_surely(struct link *link, Pb__Spooled *event);

#endif
