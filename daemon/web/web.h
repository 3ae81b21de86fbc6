/* web.h - the daemon's HTTP server: the dashboard's files and the JSON API.
 * Event-loop thread only. */
#ifndef DAEMON_WEB_H
#define DAEMON_WEB_H

#include "common/config/site.h"
#include "daemon/service/queries.h"

/* It listens nowhere yet. Returns NULL on failure. */
struct web *web_create(struct service *service, struct error *err);

/* Comes once no verb can answer any more. Accepts NULL. */
void web_destroy(struct web *web);

/* Listens where site says. Jobs must be watched even if that fails, so a
 * failure is only logged, and told to those who ask for a link. */
void web_open(struct web *web, const struct site *site);

/* Where people find the dashboard, or NULL if it is not being served. */
const char *web_url(const struct web *web);

void web_tick(struct web *web, int64_t now_ms);

/* The verb that gives the caller a token: "web_link" in report.schema.json. */
query_fn web_answer_link;

#endif
