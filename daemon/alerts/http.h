/* http.h - posts events with libcurl, on the event loop. */
#ifndef DAEMON_HTTP_H
#define DAEMON_HTTP_H

#include <event2/event.h>
#include <jansson.h>

#include "daemon/alerts/endpoint.h"

#define HTTP_MAX_RETRY_AFTER_MS 3600000

struct http;

struct http_outcome {
    bool delivered;
    long status;            /* 0 without an answer */
    int64_t retry_after_ms; /* 0 unless the answer asks for a pause */
    struct error words;     /* holds nothing of the URL or the answer's body */
};

typedef void http_done_fn(void *owner, const struct http_outcome *outcome);

struct http *http_create(struct event_base *base);

/* Abandons the requests under way, without calling back. Accepts NULL. */
void http_destroy(struct http *http);

/* One attempt. Keeps no pointer to endpoint or event. Calls done once, later.
 */
void http_post(struct http *http, const struct endpoint *endpoint,
               const json_t *event, http_done_fn *done, void *owner);

/* Reads the value of Retry-After: seconds or a date. 0 if it is neither. */
int64_t http_retry_after_ms(const char *value, int64_t wall_ms);

#endif
