/* allocation.h - what the environment says of a Slurm allocation that `run` is
 * to cover. */
#ifndef CLI_RUN_SLURM_ALLOCATION_H
#define CLI_RUN_SLURM_ALLOCATION_H

#include "common/scheduler.h"

/* The strings are those of the variables. */
struct allocation {
    const char *job;  /* NULL if there is nothing to cover */
    const char *node; /* Slurm's name for this host; NULL if it has none */
    uint64_t node_count;
};

/* There is nothing to cover for a `run` that is itself a task or a rank. */
struct allocation allocation_find(const struct variables *variables);

/* Whether it has any node but this one. */
bool allocation_needs_step(const struct allocation *allocation);

#endif
