/* channel.h - a connection that carries wire messages. Event-loop thread only.
 *
 * It exchanges Hello by itself, and checks each frame's type, sender and
 * length before it decodes the body. Programs must ignore SIGPIPE. */
#ifndef COMMON_CHANNEL_H
#define COMMON_CHANNEL_H

#include <event2/bufferevent.h>
#include <event2/event.h>

#include "common/base/error.h"
#include "common/wire/message.h"

/* In frames. A large one counts once more for each 4 KiB. */
#define CHANNEL_MAX_RATE 5000

struct channel;

struct channel_options {
    Pb__Role role;
    Pb__Role peer_role; /* what the way of connecting has established */
    const char *node;   /* our own name, or NULL */
    /* Both may destroy the channel. message lives until the call returns.
     * reason is NULL if the peer just hung up; no call follows on_close. */
    void (*on_message)(void *owner, const ProtobufCMessage *message);
    void (*on_close)(void *owner, const char *reason);
    void *owner;
    /* Optional. Follows the peer's Hello, which then has to come in time, as
     * has the rest of any frame that is begun. It may destroy the channel. */
    void (*on_open)(void *owner);
    /* Optional. Why the stream failed, or NULL if errno tells. */
    const char *(*explain)(struct bufferevent *stream);
    /* Optional. With it, no more than CHANNEL_MAX_RATE is read in a second, and
     * it is called whenever the rest has to wait. */
    void (*on_flood)(void *owner);
};

/* Takes over stream, which should close its descriptor when freed. */
struct channel *channel_create(struct bufferevent *stream,
                               const struct channel_options *options);

/* Takes over fd, a connected socket, and makes it close on exec. */
struct channel *channel_create_on(struct event_base *base, int fd,
                                  const struct channel_options *options);

/* Drops what is unsent. Accepts NULL. */
void channel_destroy(struct channel *channel);

/* Queues message. Returns 0, or -1 if it is too large or the queue is full. */
int channel_send(struct channel *channel, const ProtobufCMessage *message,
                 struct error *err);

size_t channel_unsent_bytes(const struct channel *channel);

/* The name in the peer's Hello, or "". */
const char *channel_peer_node(const struct channel *channel);

#endif
