/* doors.h - the sockets on which an HTTP server listens. */
#ifndef DAEMON_DOORS_H
#define DAEMON_DOORS_H

#include <event2/http.h>

#include "common/base/error.h"

/* Listens on each address of HOST:PORT. Returns NULL on failure. */
struct doors *doors_open(struct event_base *base, struct evhttp *http,
                         const char *address, struct error *err);

/* Connections that have been accepted go on. Accepts NULL. */
void doors_close(struct doors *doors);

/* Accepts again after a failure, such as a lack of descriptors. Accepts NULL.
 */
void doors_tick(struct doors *doors);

#endif
