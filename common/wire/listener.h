/* listener.h - accepts connections, and backs off when descriptors run out. */
#ifndef COMMON_LISTENER_H
#define COMMON_LISTENER_H

#include <event2/event.h>
#include <sys/socket.h>

struct listener;

/* on_accept takes over fd. Returns NULL with errno set on failure. */
struct listener *listener_create(struct event_base *base,
                                 const struct sockaddr *address, socklen_t size,
                                 void (*on_accept)(void *owner, int fd),
                                 void *owner);

/* Accepts NULL. */
void listener_destroy(struct listener *listener);

#endif
