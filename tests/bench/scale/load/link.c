#include "tests/bench/scale/load/link.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

#include "common/base/clock.h"
#include "common/wire/address.h"
#include "common/wire/backoff.h"
#include "common/wire/codec.h"

/* libevent gives events the middle priority. */
enum {
    PRIORITY_USUAL = 1,
    PRIORITY_DIAL = 2,
    DIALS_AT_ONCE = 64,
};

struct kept {
    struct arena *arena; /* holds all of this */
    Pb__Spooled *event;
    int64_t made_ms;
    struct kept *next;
};

struct link {
    struct fabric *fabric;
    struct link_owner owner;
    char *node;
    struct event *wait; /* for the time to dial, or for the outcome */
    struct backoff backoff;
    struct channel *channel;
    int64_t up_ms; /* 0 while it is down */
    struct kept *spool;
    uint64_t last_number;
};

static void dial(evutil_socket_t unused, short events, void *owner);

static void await(struct link *link, int fd, event_callback_fn callback,
                  struct timeval limit)
{
    event_assign(link->wait, link->fabric->base, fd, fd < 0 ? 0 : EV_WRITE,
                 callback, link);
    event_priority_set(link->wait, fd < 0 ? PRIORITY_DIAL : PRIORITY_USUAL);
    event_add(link->wait, &limit);
}

static void retry_later(struct link *link)
{
    await(link, -1, dial, backoff_next(&link->backoff));
}

void link_send(struct link *link, const ProtobufCMessage *message)
{
    size_t before = link->up_ms ? channel_unsent_bytes(link->channel) : 0;

    if (!link->up_ms || channel_send(link->channel, message, NULL) < 0)
        return;
    link->fabric->messages++;
    link->fabric->bytes += channel_unsent_bytes(link->channel) - before;
}

void link_send_surely(struct link *link, Pb__Spooled *event)
{
    struct arena *arena = arena_create();
    struct kept *kept = arena_alloc(arena, 1, sizeof(*kept));

    event->number = ++link->last_number;
    *kept = (struct kept){arena, codec_copy(arena, &event->base),
                          clock_now_ms(), NULL};
    LL_APPEND(link->spool, kept);
    link_send(link, &event->base);
}

static void on_open(void *owner)
{
    struct link *link = owner;

    link->up_ms = link->fabric->connected_ms = clock_now_ms();
    link->fabric->connected++;
    link->fabric->connections++;
    for (struct kept *each = link->spool; each; each = each->next) {
        each->event->age_ms = link->up_ms - each->made_ms;
        link_send(link, &each->event->base);
    }
    link->owner.on_up(link->owner.owner);
}

static void on_close(void *owner, const char *reason)
{
    struct link *link = owner;

    (void)reason;
    if (link->up_ms) {
        backoff_note_connection(&link->backoff, clock_now_ms() - link->up_ms);
        link->fabric->connected--;
    }
    channel_destroy(link->channel);
    link->channel = NULL;
    link->up_ms = 0;
    retry_later(link);
}

static void on_message(void *owner, const ProtobufCMessage *message)
{
    const Pb__Ack *ack = MESSAGE_AS(message, Ack, ack);
    struct link *link = owner;
    struct kept *kept;

    if (!ack) {
        link->owner.on_message(link->owner.owner, message);
        return;
    }
    LL_SEARCH_SCALAR(link->spool, kept, event->number, ack->number);
    if (kept) {
        LL_DELETE(link->spool, kept);
        arena_destroy(kept->arena);
        link->fabric->acknowledged++;
    }
}

static void on_dialed(evutil_socket_t fd, short events, void *owner)
{
    struct link *link = owner;
    struct channel_options options = {.role = PB__ROLE__AGENT,
                                      .peer_role = PB__ROLE__DAEMON,
                                      .node = link->node,
                                      .on_message = on_message,
                                      .on_close = on_close,
                                      .owner = link,
                                      .on_open = on_open,
                                      .explain = tls_explain};
    socklen_t size = sizeof(int);
    int error = 0;

    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size);
    if (error || (events & EV_TIMEOUT)) {
        close(fd);
        retry_later(link);
        return;
    }
    link->channel = channel_create(
        tls_open(link->fabric->tls, link->fabric->base, fd, false), &options);
}

static void dial(evutil_socket_t unused, short events, void *owner)
{
    struct link *link = owner;
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(link->fabric->port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    (void)unused;
    (void)events;
    if (fd >= 0) {
        address_tune_socket(fd);
        if (connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 ||
            errno == EINPROGRESS) {
            await(link, fd, on_dialed, (struct timeval){.tv_sec = 5});
            return;
        }
        close(fd);
    }
    retry_later(link);
}

struct event_base *link_create_base(void)
{
    struct event_config *config = xcheck(event_config_new());
    struct event_base *base;

    event_config_set_max_dispatch_interval(config, NULL, DIALS_AT_ONCE,
                                           PRIORITY_DIAL);
    base = xcheck(event_base_new_with_config(config));
    event_config_free(config);
    event_base_priority_init(base, PRIORITY_DIAL + 1);
    return base;
}

struct link *link_create(struct fabric *fabric, const char *node,
                         struct timeval delay, const struct link_owner *owner)
{
    struct link *link = xcalloc(1, sizeof(*link));

    link->fabric = fabric;
    link->owner = *owner;
    link->node = xstrdup(node);
    link->wait = xcheck(evtimer_new(fabric->base, dial, link));
    await(link, -1, dial, delay);
    return link;
}

void link_destroy(struct link *link)
{
    while (link->spool) {
        struct kept *kept = link->spool;

        link->spool = kept->next;
        arena_destroy(kept->arena);
    }
    channel_destroy(link->channel);
    event_free(link->wait);
    free(link->node);
    free(link);
}
