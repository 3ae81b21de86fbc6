/* metrics.h - the service's state in Prometheus's text format.
 *
 * Anyone who reaches the port may read it. So it names no job, user or node,
 * which also keeps the number of series the same on any cluster. */
#ifndef DAEMON_METRICS_H
#define DAEMON_METRICS_H

#include <stdio.h>

#include "daemon/service/service.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct metrics *metrics_create(void);
void metrics_destroy(struct metrics *metrics);

void metrics_count_message(struct metrics *metrics);

/* For an incident that has just been opened. */
void metrics_count_incident(struct metrics *metrics, const json_t *incident);

void metrics_write(FILE *out, const struct service *service);

#endif
