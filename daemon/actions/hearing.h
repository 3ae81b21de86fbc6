/* hearing.h - gathers the facts about one incident as of now, and asks the
 * policy. Event-loop thread only. */
#ifndef DAEMON_ACTIONS_HEARING_H
#define DAEMON_ACTIONS_HEARING_H

#include "daemon/job/jobs.h"

struct charge {
    Pb__JobKey key;
    json_int_t incident;
    int64_t since_ms; /* when the grace period began */
};

/* The arguments to run now, which the caller owns, or NULL with the reason. */
json_t *hearing_hold(const struct jobs *jobs, const struct config *config,
                     const struct charge *charge, struct error *why);

#endif
