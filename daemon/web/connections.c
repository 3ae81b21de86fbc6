#include "daemon/web/connections.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"

enum {
    MAX_HEADER_BYTES = 32 << 10, /* a proxy's cookies can be large */
    MAX_BODY_BYTES = 1 << 10,
    MAX_UNREAD_BYTES = 64 << 10,  /* of one connection */
    MAX_UNSENT_BYTES = 256 << 20, /* of all */
};

struct connection {
    /* Our own reference keeps the descriptor from being used again. */
    struct bufferevent *stream;
    int64_t deadline_ms;
    bool cut;
    struct connection *next;
};

struct connections {
    struct connection *list; /* the newest first */
};

static void forget(struct connection **link)
{
    struct connection *each = *link;

    *link = each->next;
    bufferevent_decref(each->stream);
    free(each);
}

/* evhttp sees the end of the stream, and cleans up as if the client had left.
 */
static void cut(struct connection *each)
{
    shutdown(bufferevent_getfd(each->stream), SHUT_RDWR);
    each->cut = true;
}

static bool evhttp_has_let_go(const struct connection *each)
{
    bufferevent_event_cb on_event;

    bufferevent_getcb(each->stream, NULL, NULL, &on_event, NULL);
    return !on_event;
}

static size_t unsent_bytes(const struct connection *each)
{
    return evbuffer_get_length(bufferevent_get_output(each->stream));
}

/* Leaves at most `most` connections open. */
static void sweep(struct connections *connections, size_t most, int64_t now_ms)
{
    struct connection *stalest = NULL;
    size_t count = 0, bytes = 0;

    for (struct connection **link = &connections->list; *link;) {
        struct connection *each = *link;

        if (evhttp_has_let_go(each)) {
            forget(link);
            continue;
        }
        link = &each->next;
        if (each->cut || now_ms >= each->deadline_ms ||
            (unsent_bytes(each) && bytes > MAX_UNSENT_BYTES)) {
            cut(each);
        } else {
            count++;
            bytes += unsent_bytes(each);
            if (!stalest || each->deadline_ms <= stalest->deadline_ms)
                stalest = each;
        }
    }
    if (count > most)
        cut(stalest);
}

static struct bufferevent *on_accept(struct event_base *base, void *owner)
{
    struct connections *connections = owner;
    struct connection *added = xcalloc(1, sizeof(*added));
    int64_t now_ms = clock_now_ms();

    sweep(connections, CONNECTIONS_MAX - 1, now_ms);
    added->stream =
        xcheck(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE));
    added->deadline_ms = now_ms + CONNECTIONS_REQUEST_MS;
    bufferevent_setwatermark(added->stream, EV_READ, 0, MAX_UNREAD_BYTES);
    bufferevent_incref(added->stream);
    added->next = connections->list;
    connections->list = added;
    return added->stream;
}

struct connections *connections_create(struct evhttp *http)
{
    struct connections *connections = xcalloc(1, sizeof(*connections));

    evhttp_set_max_headers_size(http, MAX_HEADER_BYTES);
    evhttp_set_max_body_size(http, MAX_BODY_BYTES);
    evhttp_set_bevcb(http, on_accept, connections);
    return connections;
}

void connections_destroy(struct connections *connections)
{
    while (connections->list)
        forget(&connections->list);
    free(connections);
}

static void on_reply_sent(struct evhttp_request *request, void *owner)
{
    struct connection *connection = owner;

    (void)request;
    connection->deadline_ms = clock_now_ms() + CONNECTIONS_REQUEST_MS;
}

void connections_note_request(struct connections *connections,
                              struct evhttp_request *request)
{
    struct bufferevent *stream = evhttp_connection_get_bufferevent(
        evhttp_request_get_connection(request));
    struct connection *connection = connections->list;

    while (connection && connection->stream != stream)
        connection = connection->next;
    if (!connection)
        return;
    connection->deadline_ms = clock_now_ms() + CONNECTIONS_REPLY_MS;
    evhttp_request_set_on_complete_cb(request, on_reply_sent, connection);
}

void connections_tick(struct connections *connections, int64_t now_ms)
{
    sweep(connections, CONNECTIONS_MAX, now_ms);
}
