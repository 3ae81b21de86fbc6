#include "daemon/web/doors.h"

#include <errno.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/log.h"
#include "common/wire/address.h"

#define BACKLOG 512

struct doors {
    struct evhttp *http;
    struct evhttp_bound_socket *sockets[8];
    size_t count;
};

/* doors_tick() has it try again. */
static void on_error(struct evconnlistener *listener, void *http)
{
    static struct log_gate failures;

    (void)http;
    log_seldom(&failures, LOG_LEVEL_WARNING,
               "cannot accept HTTP connections: %s; trying on",
               strerror(errno));
    evconnlistener_disable(listener);
}

/* Returns 0, or -1 with errno set. */
static int add(struct doors *doors, struct event_base *base,
               const struct addrinfo *address)
{
    unsigned flags =
        LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE |
        (address->ai_family == AF_INET6 ? LEV_OPT_BIND_IPV6ONLY : 0);
    struct evconnlistener *listener =
        evconnlistener_new_bind(base, NULL, NULL, flags, BACKLOG,
                                address->ai_addr, (int)address->ai_addrlen);

    if (!listener)
        return -1;
    /* Connections inherit it. Else the end of a long answer waits 40 ms. */
    setsockopt(evconnlistener_get_fd(listener), IPPROTO_TCP, TCP_NODELAY,
               &(int){1}, sizeof(int));
    evconnlistener_set_error_cb(listener, on_error);
    doors->sockets[doors->count++] =
        xcheck(evhttp_bind_listener(doors->http, listener));
    return 0;
}

struct doors *doors_open(struct event_base *base, struct evhttp *http,
                         const char *address, struct error *err)
{
    struct addrinfo *list = address_resolve(address, err);
    struct doors *doors;
    int error = 0;

    if (!list)
        return NULL;
    doors = xcalloc(1, sizeof(*doors));
    doors->http = http;
    for (const struct addrinfo *each = list;
         each && doors->count < COUNT_OF(doors->sockets); each = each->ai_next)
        if (add(doors, base, each) < 0 &&
            (each->ai_family != AF_INET6 || errno == EADDRINUSE))
            error = errno; /* a host need not have IPv6 */
    freeaddrinfo(list);
    if (!error && doors->count > 0)
        return doors;
    doors_close(doors);
    error_set(err, "cannot listen on %s: %s", address,
              strerror(error ? error : EADDRNOTAVAIL));
    return NULL;
}

void doors_close(struct doors *doors)
{
    for (size_t i = 0; doors && i < doors->count; i++)
        evhttp_del_accept_socket(doors->http, doors->sockets[i]);
    free(doors);
}

void doors_tick(struct doors *doors)
{
    for (size_t i = 0; doors && i < doors->count; i++)
        evconnlistener_enable(
            evhttp_bound_socket_get_listener(doors->sockets[i]));
}
