/* connections.h - bounds on the number, memory and time of HTTP connections,
 * which libevent 2.1 leaves open. */
#ifndef DAEMON_CONNECTIONS_H
#define DAEMON_CONNECTIONS_H

#include <event2/http.h>
#include <stdint.h>

/* One more closes the one that has waited longest for its client. */
#define CONNECTIONS_MAX 256

#define CONNECTIONS_REQUEST_MS 10000 /* for a client to send a request */
#define CONNECTIONS_REPLY_MS 60000   /* for our answer, and for reading it */

/* Watches each connection that http accepts from now on. */
struct connections *connections_create(struct evhttp *http);

/* Comes after evhttp_free(). */
void connections_destroy(struct connections *connections);

/* Says that request has come in whole. */
void connections_note_request(struct connections *connections,
                              struct evhttp_request *request);

void connections_tick(struct connections *connections, int64_t now_ms);

#endif
