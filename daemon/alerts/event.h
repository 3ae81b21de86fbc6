/* event.h - what an alert's message says, in the JSON form. The outbox holds
 * these, and the other formats are made from them. */
#ifndef DAEMON_EVENT_H
#define DAEMON_EVENT_H

#include <jansson.h>
#include <stdint.h>

#define EVENT_OPENED "incident.opened"
#define EVENT_UPDATED "incident.updated"
#define EVENT_RESOLVED "incident.resolved"
#define EVENT_TEST "alert.test"

/* Past this, the incident's details are left out. */
#define EVENT_MAX_BYTES 65536

/* The caller owns each result. */

/* prefix, "_" and 128 random bits. */
char *event_new_id(const char *prefix);

/* What an alert is about: cause, from routing_causes(), or job if that is
 * NULL. All members are text. */
json_t *event_subject(const json_t *job, const json_t *cause);

/* alert is a row of the table alerts. reason is NULL until it is resolved.
 * site is the dashboard's URL, or NULL if there is none. */
json_t *event_create(const char *type, const json_t *alert, const char *reason,
                     const json_t *job, const json_t *incident,
                     const char *site, int64_t wall_ms);

json_t *event_create_test(const char *cluster, int64_t wall_ms);

#endif
