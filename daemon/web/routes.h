/* routes.h - the table of paths, and reading a URL's parameters as a verb's
 * arguments. What no route has is looked for among the dashboard's files. */
#ifndef DAEMON_ROUTES_H
#define DAEMON_ROUTES_H

#include <event2/http.h>
#include <jansson.h>

#include "daemon/service/service.h"

/* Ends request with a function of reply.h. */
typedef void route_fn(struct service *service, struct evhttp_request *request);

struct parameter {
    const char *name;
    enum {
        PARAMETER_TEXT,
        PARAMETER_NUMBER,
    } type;
    int64_t least, most; /* of a number */
};

/* It has either a verb, and then needs a token, or serve, and is open to all.
 */
struct route {
    enum evhttp_cmd_type method; /* GET stands for HEAD too */
    const char *path;            /* without the first slash; * is the subject */
    const char *verb;
    const struct parameter *subject;    /* or NULL */
    const char *noun;                   /* what the subject names */
    const struct parameter *parameters; /* ends with zeros; or NULL */
    route_fn *serve;
};

/* path is as it was sent, without its first slash. NULL if no route has it. */
const struct route *routes_find(const char *path);

/* The verb's arguments, which the caller owns. query may be NULL. Returns NULL
 * if a parameter is unknown, repeated or malformed. */
json_t *routes_arguments(const struct route *route, const char *path,
                         const char *query, struct error *err);

#endif
