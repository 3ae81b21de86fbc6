/* tally.h - sorts examined processes into jobs and worlds. */
#ifndef AGENT_TALLY_H
#define AGENT_TALLY_H

#include "agent/discover/census.h"
#include "agent/discover/processes.h"

struct tally {
    const Pb__JobKey *job; /* of all ranks; NULL unless it is fixed */
    const char *node;
    size_t max_ranks; /* of one user; 0 for no limit */
    /* The scheduler has been seen to keep its jobs in cgroups here, so that a
     * process outside them is in none of its jobs. tally_up() sets it. */
    bool confines[SCHEDULER_COUNT];
    struct log_gate crowding;
    struct log_gate excess;
};

/* Fills in result's worlds and jobs. Returns a digest of them. */
uint64_t tally_up(struct tally *tally, const struct processes *processes,
                  struct census_result *result);

#endif
