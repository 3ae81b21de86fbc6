/* node.h - one made-up agent: it follows its slot's jobs, reports once a
 * second, and answers the daemon. */
#ifndef LOAD_NODE_H
#define LOAD_NODE_H

#include "tests/bench/scale/load/link.h"
#include "tests/bench/scale/load/plan.h"

/* Of the latest round. A node's repeated answer does not count. */
struct replies {
    uint64_t round;
    uint64_t rounds; /* so far */
    uint64_t count;
    uint64_t bytes;
    int64_t first_ms;
    int64_t last_ms;
};

/* index counts within slot. The rest must outlive the node. */
struct node *node_create(struct fabric *fabric, const struct slot *slot,
                         uint32_t index, struct replies *replies);
void node_destroy(struct node *node);

#endif
