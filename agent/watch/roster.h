/* roster.h - the ranks that a world has had on this node. */
#ifndef AGENT_ROSTER_H
#define AGENT_ROSTER_H

#include "agent/watch/rank.h"

/* Further ranks of a world on one node are unseen. */
#define ROSTER_MAX_RANKS 4096
/* So few are all read in each interval. More take turns. */
#define ROSTER_FEW_RANKS 16

/* Start from {0}. */
struct roster {
    struct rank **ranks; /* by number */
    size_t count;
    struct member *members;
    bool overflowed;
};

/* Copies members, which are in a sighting's order and replace the last. */
void roster_update(struct roster *roster, const struct member *members,
                   size_t member_count);

void roster_clear(struct roster *roster);

#endif
