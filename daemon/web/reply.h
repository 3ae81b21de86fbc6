/* reply.h - HTTP answers, with the headers that all of them carry. Each reply
 * ends its request, also one whose client has gone, and has no body for HEAD.
 */
#ifndef DAEMON_REPLY_H
#define DAEMON_REPLY_H

#include <event2/http.h>
#include <jansson.h>

#include "common/assets.h"
#include "common/base/alloc.h"

/* Statuses that libevent has no name for. */
enum {
    REPLY_UNAUTHORIZED = 401,
    REPLY_CONFLICT = 409,
    REPLY_TOO_MANY = 429,
};

/* Adds a header to the reply that is to come. */
void reply_header(struct evhttp_request *request, const char *name,
                  const char *value);

/* Copies bytes. No cache may keep them. */
void reply_bytes(struct evhttp_request *request, int status, const char *type,
                 const char *bytes, size_t size);

void reply_json(struct evhttp_request *request, int status,
                const json_t *value);

/* As "api_error" in report.schema.json. The text is scrubbed. */
void reply_error(struct evhttp_request *request, int status, const char *format,
                 ...) PRINTF_LIKE(3, 4);

/* Or with 304, if the client has it. */
void reply_asset(struct evhttp_request *request, const struct asset *asset);

#endif
