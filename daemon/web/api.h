/* api.h - runs a route's verb for the bearer of a token, and sends its answer
 * whenever that comes. */
#ifndef DAEMON_API_H
#define DAEMON_API_H

#include "daemon/web/routes.h"
#include "daemon/web/tokens.h"

#define API_MAX_WAITING_OF_USER 16
#define API_ANSWER_MS 25000

/* tokens must outlive it. */
struct api *api_create(struct service *service, const struct tokens *tokens);

/* Comes once no verb can answer any more, and before evhttp_free(). */
void api_destroy(struct api *api);

/* Ends request, now or later. path is what routes_find() was given. */
void api_take(struct api *api, struct evhttp_request *request,
              const struct route *route, const char *path);

void api_tick(struct api *api, int64_t now_ms);

#endif
