#include "common/wire/listener.h"

#include <errno.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/log.h"

#define BACKLOG 4096
/* Then the loop's other work has its turn. A crowd that is let in all at once
 * pushes its own first members out before they have been heard. */
#define BATCH 32

struct listener {
    struct evconnlistener *socket;
    struct event *resume;
    void (*on_accept)(void *owner, int fd);
    void *owner;
    unsigned accepted;
    struct log_gate failures;
};

static void pause_for(struct listener *listener, time_t seconds)
{
    evconnlistener_disable(listener->socket);
    event_add(listener->resume, &(struct timeval){.tv_sec = seconds});
}

static void on_connection(struct evconnlistener *socket, evutil_socket_t fd,
                          struct sockaddr *address, int size, void *argument)
{
    struct listener *listener = argument;

    (void)socket;
    (void)address;
    (void)size;
    if (++listener->accepted % BATCH == 0)
        pause_for(listener, 0);
    listener->on_accept(listener->owner, fd);
}

static void on_error(struct evconnlistener *socket, void *argument)
{
    struct listener *listener = argument;

    (void)socket;
    log_seldom(&listener->failures, LOG_LEVEL_WARNING,
               "cannot accept connections: %s; trying on", strerror(errno));
    pause_for(listener, 1);
}

static void on_resume(evutil_socket_t fd, short events, void *socket)
{
    (void)fd;
    (void)events;
    evconnlistener_enable(socket);
}

struct listener *listener_create(struct event_base *base,
                                 const struct sockaddr *address, socklen_t size,
                                 void (*on_accept)(void *owner, int fd),
                                 void *owner)
{
    struct listener *listener = xcalloc(1, sizeof(*listener));
    unsigned flags =
        LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE |
        (address->sa_family == AF_INET6 ? LEV_OPT_BIND_IPV6ONLY : 0);

    listener->on_accept = on_accept;
    listener->owner = owner;
    listener->socket = evconnlistener_new_bind(
        base, on_connection, listener, flags, BACKLOG, address, (int)size);
    if (!listener->socket) {
        free(listener);
        return NULL;
    }
    evconnlistener_set_error_cb(listener->socket, on_error);
    listener->resume = xcheck(evtimer_new(base, on_resume, listener->socket));
    return listener;
}

void listener_destroy(struct listener *listener)
{
    if (!listener)
        return;
    event_free(listener->resume);
    evconnlistener_free(listener->socket);
    free(listener);
}
