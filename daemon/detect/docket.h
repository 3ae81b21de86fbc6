/* docket.h - a detector's open incident: how it opens, changes and resolves.
 * For detector.c alone, which decides when. */
#ifndef DAEMON_DOCKET_H
#define DAEMON_DOCKET_H

#include "daemon/detect/due.h"

/* Such an incident is about an agent, whether or not the job moves. */
bool docket_is_of_lost_node(const json_t *diagnosis);

/* Makes room for a hang: a concern's incident is resolved, or else becomes the
 * hang's. Returns false if that would make it less certain. */
bool docket_take_over(struct detector *detector, const json_t *diagnosis,
                      int64_t now_ms);

/* Opens or updates the incident, and keeps a reference to diagnosis. Returns
 * false if that is no news. */
bool docket_record(struct detector *detector, const struct moment *moment,
                   json_t *diagnosis);

/* These two need an open incident. moved_ms is as from roster_take(). */
void docket_follow(struct detector *detector, int64_t moved_ms, int64_t now_ms);
void docket_resolve(struct detector *detector, int64_t ended_ms,
                    int64_t now_ms);

#endif
