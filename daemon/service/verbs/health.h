/* health.h - how the daemon itself is doing, for `jobpulse doctor`. */
#ifndef DAEMON_HEALTH_H
#define DAEMON_HEALTH_H

#include "daemon/service/queries.h"

/* {version, silent_nodes, lost_reports}, and for admins webhooks: an array of
 * {name, host, trouble}. It does not wait for the database. */
void health_query(struct query *query);

/* Takes the database's write lock and writes nothing: {path, free_bytes}. */
void health_query_database(struct query *query);

/* For --self-test: reads the web hooks' files and sends nothing. Adds webhooks,
 * as above. */
void health_try_webhooks(const struct config *config, json_t *outcomes);

#endif
