/* timeline.h - deaths that a world went on from, as events for a report. */
#ifndef DAEMON_TIMELINE_H
#define DAEMON_TIMELINE_H

#include <jansson.h>

#include "daemon/job/deaths.h"

/* An array, which the caller owns, of the events that were not yet told: the
 * survived deaths and, once toll is settled, its other earlier ones.
 * wall_offset_ms turns the monotonic clock into the wall clock. */
json_t *timeline_events(struct deaths *deaths, const struct toll *toll,
                        bool settled, const char *world,
                        int64_t wall_offset_ms);

#endif
