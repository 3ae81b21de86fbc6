/* sighting.h - what discovery hands to sampling: a world's local processes. */
#ifndef AGENT_SIGHTING_H
#define AGENT_SIGHTING_H

#include "agent/discover/identity.h"
#include "wire.pb-c.h"

/* The launcher's process on this node and its ancestors, nearest first. Above
 * the batch script comes the scheduler's daemon, which ends jobs too. */
#define SIGHTING_LAUNCHERS 8
/* The first ones, without which the ranks cannot go on. */
#define SIGHTING_NEAR_LAUNCHERS 2

/* A process that belongs to a rank: the program, a wrapper or a child. */
struct member {
    uint32_t rank;
    pid_t pid;
    pid_t parent; /* when it was first seen */
    uint64_t start_ticks;
};

/* A process that may be a rank, and may not live until the next scan. */
struct lead {
    pid_t pid;
    pid_t parent;
    /* Empty, or for one that has died, memory that may hold its environment. */
    struct strings remains;
};

struct sighting {
    Pb__JobKey job;
    const char *world;
    uint32_t size;
    bool elsewhere;
    pid_t launchers[SIGHTING_LAUNCHERS]; /* 0 where there is none */
    struct member *members;              /* by rank, oldest first */
    size_t member_count;
    uint64_t digest; /* changes with the members, and with what they run */
};

#endif
