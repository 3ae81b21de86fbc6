#include "common/wire/channel.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/buffer.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/wire/codec.h"

/* Past this, a peer that does not read gets nothing more. */
#define MAX_UNSENT_BYTES (8 << 20)

#define BYTES_AS_A_FRAME 4096

static const struct timeval patience = {.tv_sec = 20};

struct channel {
    struct bufferevent *stream;
    struct channel_options options;
    char *peer_node;      /* NULL until the peer's Hello */
    struct event *resume; /* NULL until the peer floods */
    int64_t second_ends_ms;
    size_t frames; /* that were read in this second */
    bool in_mid_frame;
    bool dispatching;
    bool destroyed;
};

static void close_with(struct channel *channel, const char *reason)
{
    bufferevent_disable(channel->stream, EV_READ | EV_WRITE);
    if (channel->resume)
        event_del(channel->resume);
    channel->options.on_close(channel->options.owner, reason);
}

static int accept_hello(struct channel *channel, const Pb__Hello *hello,
                        struct error *err)
{
    if (hello->role != channel->options.peer_role)
        return error_set(err, "the peer has the wrong role");
    if (hello->oldest_version > MESSAGE_VERSION ||
        hello->version < MESSAGE_OLDEST_VERSION)
        return error_set(err,
                         "the peer speaks wire versions %u-%u and this "
                         "program %d-%d: upgrade the older one",
                         hello->oldest_version, hello->version,
                         MESSAGE_OLDEST_VERSION, MESSAGE_VERSION);
    channel->peer_node = xstrdup(hello->node ? hello->node : "");
    if (channel->options.on_open) {
        bufferevent_set_timeouts(channel->stream, NULL, NULL);
        channel->options.on_open(channel->options.owner);
    }
    return 0;
}

static int check_header(const struct channel *channel,
                        const struct message_type *type, uint32_t size,
                        struct error *err)
{
    bool is_hello = type && type->descriptor == &pb__hello__descriptor;
    uint32_t limit = type ? type->max_bytes : MESSAGE_UNKNOWN_MAX_BYTES;

    if (is_hello == (channel->peer_node != NULL))
        return error_set(err, "the peer must send Hello first, and once");
    if (type && !message_allowed(type, channel->options.peer_role))
        return error_set(err, "the peer may not send %s",
                         type->descriptor->short_name);
    if (size > limit)
        return error_set(err, "a message of %u bytes is over the limit of %u",
                         size, limit);
    return 0;
}

static int deliver(struct channel *channel, const struct message_type *type,
                   const uint8_t *body, uint32_t size, struct error *err)
{
    struct arena *arena = arena_create();
    const ProtobufCMessage *message =
        codec_decode(arena, type->descriptor, body, size);
    int rc = 0;

    if (!message)
        rc = error_set(err, "malformed %s", type->descriptor->short_name);
    else if (!channel->peer_node)
        rc = accept_hello(channel, (const Pb__Hello *)message, err);
    else
        channel->options.on_message(channel->options.owner, message);
    arena_destroy(arena);
    return rc;
}

/* Returns 1 after a frame, 0 if none is complete, or -1. */
static int read_frame(struct channel *channel, struct error *err)
{
    struct evbuffer *input = bufferevent_get_input(channel->stream);
    const struct message_type *type;
    uint8_t header[MESSAGE_HEADER_BYTES];
    uint32_t size;
    size_t total;

    if (evbuffer_copyout(input, header, sizeof(header)) < (int)sizeof(header))
        return 0;
    memcpy(&size, header, sizeof(size));
    size = ntohl(size);
    type = message_type_by_number((uint16_t)(header[4] << 8 | header[5]));
    if (check_header(channel, type, size, err) < 0)
        return -1;
    total = sizeof(header) + size;
    if (evbuffer_get_length(input) < total)
        return 0;
    if (type) {
        const uint8_t *frame = xcheck(evbuffer_pullup(input, (ssize_t)total));

        if (deliver(channel, type, frame + sizeof(header), size, err) < 0)
            return -1;
    }
    evbuffer_drain(input, total);
    channel->frames += 1 + size / BYTES_AS_A_FRAME;
    return 1;
}

static void on_readable(struct bufferevent *stream, void *argument);

static void on_resume(evutil_socket_t fd, short events, void *argument)
{
    struct channel *channel = argument;

    (void)fd;
    (void)events;
    channel->frames = 0;
    bufferevent_enable(channel->stream, EV_READ);
    on_readable(channel->stream, channel);
}

/* Returns whether reading has to wait for the next second. */
static bool hold_back_flood(struct channel *channel)
{
    int64_t now_ms = clock_now_ms();
    int64_t wait_ms = channel->second_ends_ms - now_ms;

    if (wait_ms <= 0) {
        channel->second_ends_ms = now_ms + 1000;
        channel->frames = 0;
    }
    if (channel->frames < CHANNEL_MAX_RATE)
        return false;
    if (!channel->resume)
        channel->resume = xcheck(evtimer_new(
            bufferevent_get_base(channel->stream), on_resume, channel));
    bufferevent_disable(channel->stream, EV_READ);
    event_add(channel->resume,
              &(struct timeval){wait_ms / 1000, wait_ms % 1000 * 1000});
    channel->options.on_flood(channel->options.owner);
    return true;
}

static void limit_wait_for_rest(struct channel *channel)
{
    bool begun = evbuffer_get_length(bufferevent_get_input(channel->stream));

    if (begun != channel->in_mid_frame)
        bufferevent_set_timeouts(channel->stream, begun ? &patience : NULL,
                                 NULL);
    channel->in_mid_frame = begun;
}

static void on_readable(struct bufferevent *stream, void *argument)
{
    struct channel *channel = argument;
    struct error err;
    int rc;

    (void)stream;
    channel->dispatching = true;
    do
        rc = channel->options.on_flood && hold_back_flood(channel)
                 ? 0
                 : read_frame(channel, &err);
    while (rc > 0 && !channel->destroyed);
    channel->dispatching = false;
    if (channel->destroyed)
        channel_destroy(channel);
    else if (rc < 0)
        close_with(channel, err.text);
    else if (channel->options.on_open && channel->peer_node)
        limit_wait_for_rest(channel);
}

static void on_event(struct bufferevent *stream, short events, void *argument)
{
    struct channel *channel = argument;
    bool hung_up = (events & BEV_EVENT_EOF) || errno == EPIPE ||
                   errno == ECONNRESET || errno == 0;
    const char *cause = NULL;

    if (events & BEV_EVENT_CONNECTED)
        return;
    if (channel->options.explain)
        cause = channel->options.explain(stream);
    /* What a peer sent before it hung up is still to be read. */
    if (hung_up && !channel->options.explain && (events & BEV_EVENT_WRITING) &&
        (events & BEV_EVENT_TIMEOUT) == 0)
        return;
    if (events & BEV_EVENT_TIMEOUT)
        close_with(channel,
                   channel->in_mid_frame
                       ? "the peer fell silent in the middle of a message"
                       : "the peer fell silent");
    else
        close_with(channel, cause || hung_up ? cause : strerror(errno));
}

struct channel *channel_create(struct bufferevent *stream,
                               const struct channel_options *options)
{
    struct channel *channel = xcalloc(1, sizeof(*channel));
    Pb__Hello hello = PB__HELLO__INIT;

    channel->stream = stream;
    channel->options = *options;
    bufferevent_setcb(stream, on_readable, NULL, on_event, channel);
    if (options->on_open)
        bufferevent_set_timeouts(stream, &patience, &patience);
    bufferevent_enable(stream, EV_READ | EV_WRITE);
    hello.version = MESSAGE_VERSION;
    hello.oldest_version = MESSAGE_OLDEST_VERSION;
    hello.role = options->role;
    hello.node = (char *)options->node;
    channel_send(channel, &hello.base, NULL);
    return channel;
}

struct channel *channel_create_on(struct event_base *base, int fd,
                                  const struct channel_options *options)
{
    evutil_make_socket_nonblocking(fd);
    evutil_make_socket_closeonexec(fd);
    return channel_create(
        xcheck(bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE)),
        options);
}

void channel_destroy(struct channel *channel)
{
    if (!channel)
        return;
    channel->destroyed = true;
    if (channel->dispatching)
        return;
    if (channel->resume)
        event_free(channel->resume);
    bufferevent_free(channel->stream);
    free(channel->peer_node);
    free(channel);
}

int channel_send(struct channel *channel, const ProtobufCMessage *message,
                 struct error *err)
{
    const struct message_type *type = message_type_of(message);
    size_t size = protobuf_c_message_get_packed_size(message);
    uint32_t length = htonl((uint32_t)size);
    uint8_t *frame;
    int rc;

    if (!type || size > type->max_bytes)
        return error_set(err, "sending %s: %zu bytes are too many",
                         message->descriptor->short_name, size);
    if (channel_unsent_bytes(channel) > MAX_UNSENT_BYTES)
        return error_set(err, "sending %s: the peer does not read",
                         message->descriptor->short_name);
    frame = xcalloc(MESSAGE_HEADER_BYTES + size, 1);
    memcpy(frame, &length, sizeof(length));
    frame[4] = (uint8_t)(type->number >> 8);
    frame[5] = (uint8_t)type->number;
    protobuf_c_message_pack(message, frame + MESSAGE_HEADER_BYTES);
    rc = bufferevent_write(channel->stream, frame, MESSAGE_HEADER_BYTES + size);
    free(frame);
    return rc < 0 ? error_set(err, "sending: out of memory") : 0;
}

size_t channel_unsent_bytes(const struct channel *channel)
{
    return evbuffer_get_length(bufferevent_get_output(channel->stream));
}

const char *channel_peer_node(const struct channel *channel)
{
    return channel->peer_node ? channel->peer_node : "";
}
