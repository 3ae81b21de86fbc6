/* tracker.h - draws a live world's chart from its nodes' reports. A report
 * costs its own ranges of ranks; the nodes are gone through once a second. */
#ifndef DAEMON_TRACKER_H
#define DAEMON_TRACKER_H

#include "common/activity/chart.h"
#include "daemon/detect/roster.h"

struct tracker;

/* Goes on with chart, or begins it if it is empty. chart and roster must
 * outlive the tracker. wall_ms is now_ms on the wall clock. */
struct tracker *tracker_create(struct chart *chart, struct roster *roster,
                               int64_t now_ms, int64_t wall_ms);

/* Accepts NULL. */
void tracker_destroy(struct tracker *tracker);

/* Call it once the roster has been offered the report of the named node. */
void tracker_report(struct tracker *tracker, const char *name,
                    const Pb__Report *report);

/* Adds a sample if one is due. */
void tracker_tick(struct tracker *tracker, int64_t now_ms);

/* Adds a last one, if reports have come since the one before. */
void tracker_flush(struct tracker *tracker);

/* The "now" of a world in report.schema.json's activity. The caller owns it. */
json_t *tracker_now(const struct tracker *tracker, int64_t now_ms);

#endif
