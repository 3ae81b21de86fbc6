/* routing.h - who hears of an incident, and what it is grouped with. Pure
 * functions of a report's job and incident. */
#ifndef DAEMON_ROUTING_H
#define DAEMON_ROUTING_H

#include <jansson.h>

#include "common/config/config.h"

/* An array with each web hook's name and route, and no secret. The caller owns
 * it. */
json_t *routing_routes(const struct config *config);

bool routing_wants(const json_t *route, const json_t *job,
                   const json_t *incident);
bool routing_is_silenced(const json_t *silences, const json_t *job,
                         const json_t *incident);

/* Whether it is over when it is noticed, like a crash. */
bool routing_is_one_off(const json_t *incident);

/* What other jobs may suffer from too: an array of objects with a mount, a node
 * or both. It is empty if the trouble is the job's own. The caller owns it. */
json_t *routing_causes(const json_t *incident);

#endif
