/* latest.h - what one node's reports last showed of its ranks and rates. */
#ifndef DAEMON_LATEST_H
#define DAEMON_LATEST_H

#include "common/activity/state.h"
#include "daemon/detect/roster.h"

enum flow {
    FLOW_SIGNS,
    FLOW_CALLS,
    FLOW_STEPS,
    FLOW_READ,
    FLOW_WRITTEN,
    FLOW_NETWORK,
    FLOW_COUNT,
};

struct span {
    struct rank_range ranks;
    enum state state;
};

struct gathered {
    float amount; /* since the rate was last asked for */
    float span_ms;
    float rate; /* per second */
    bool known;
    int64_t expires_ms;
};

/* Start from {0}, and end with latest_clear(). */
struct latest {
    struct span *spans; /* each of the node's ranks once */
    size_t span_count;
    struct gathered flows[FLOW_COUNT];
    struct counters counters;
    int64_t received_ms;
    bool has_step;
    int64_t step;
};

void latest_clear(struct latest *latest);

/* Takes a report that the roster has just given to node. A repeat is ignored.
 * The cost grows with the report's ranges of ranks alone. */
void latest_take(struct latest *latest, const struct roster *roster,
                 const struct node *node, const Pb__Report *report);

/* Per second since the last call, or as before if no report has told since.
 * NAN if it is unknown, or too old. */
float latest_rate(struct latest *latest, enum flow flow, int64_t now_ms);

#endif
