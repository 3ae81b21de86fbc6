/* members.h - the processes of all ranks in the latest census, so that they can
 * be ended when `jobpulse run --on-hang` asks. */
#ifndef AGENT_MEMBERS_H
#define AGENT_MEMBERS_H

#include "agent/discover/census.h"

/* Starts zeroed. The owner frees list. */
struct members {
    struct member *list;
    size_t count;
};

void members_take(struct members *members, const struct census_result *result);

/* A pid that has since gone to another process is left alone. */
void members_kill(const struct members *members);

#endif
