/* uplink.h - the agent's connection to the daemon. Event-loop thread only. It
 * lasts as long as the program. */
#ifndef AGENT_UPLINK_H
#define AGENT_UPLINK_H

#include "common/base/mailbox.h"
#include "common/config/config.h"
#include "common/wire/channel.h"
#include "common/wire/keyfile.h"

struct uplink;

struct uplink_owner {
    struct event_base *base;
    struct mailbox *mailbox;
    void (*on_message)(void *owner, const ProtobufCMessage *message);
    /* The connection has come up, or gone down. */
    void (*on_state)(void *owner, bool up);
    void *owner;
};

/* Over fd, a connected socket, once. */
struct uplink *uplink_create_on(int fd, const struct config *config,
                                const struct uplink_owner *owner);

/* Over TLS, again and again, with a spool. Returns NULL on failure. */
struct uplink *uplink_create(const struct config *config,
                             const struct uplink_owner *owner,
                             struct error *err);

/* Reads the key and the daemon's address again, and connects anew if either has
 * changed. Returns 0, or -1 with nothing changed. */
int uplink_configure(struct uplink *uplink, const struct config *config,
                     struct error *err);

/* For what the next message of its kind outdates. Returns 0, or -1 if it was
 * dropped since the connection is down or choked. */
int uplink_send(struct uplink *uplink, const ProtobufCMessage *message);

/* For a Report, JobStart or JobEnd that must not be lost: it is sent until the
 * daemon has stored it, and so may arrive twice. */
void uplink_send_surely(struct uplink *uplink, const ProtobufCMessage *message);

bool uplink_is_flushed(const struct uplink *uplink);

/* Why the connection is down, for a user. */
const char *uplink_trouble(const struct uplink *uplink);

/* The key and the daemon's address that are in force. */
const struct keyfile *uplink_key(const struct uplink *uplink);

#endif
