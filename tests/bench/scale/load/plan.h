/* plan.h - the jobs of a made-up cluster. Each slot is a fixed run of nodes on
 * which one job follows another. Time is an argument. */
#ifndef LOAD_PLAN_H
#define LOAD_PLAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/rankset.h"

#define PLAN_RANKS_PER_NODE 128

enum shape {
    SHAPE_MIX,         /* from many one-node jobs to two huge ones */
    SHAPE_BLOCK,       /* one job, whose ranks fill node after node */
    SHAPE_ROUND_ROBIN, /* one job, whose ranks are dealt out in turn */
};

struct slot {
    uint32_t first_node;
    uint32_t nodes;
    bool round_robin;

    /* Of its present or last job. */
    uint32_t job; /* a number that no other has */
    char id[12];
    uint32_t uid;
    bool has_probe;
    bool has_steps;
    int64_t started_ms;
    int64_t ended_ms; /* 0 while it runs */
    int64_t hung_ms;  /* 0 while it advances */
    uint32_t culprit;
};

/* Callers may read it. The largest job comes first. */
struct plan {
    struct slot *slots;
    size_t count;
    uint32_t last_job;
    uint64_t ended;
    unsigned short dice[3];
};

/* The jobs have run for some time already. End with plan_clear(). */
void plan_init(struct plan *plan, enum shape shape, uint32_t nodes,
               int64_t now_ms);
void plan_clear(struct plan *plan);

/* Call once a second. With churn, small jobs end at random. Unless the plan
 * has one slot only, a new job follows each that has ended. */
void plan_tick(struct plan *plan, bool churn, int64_t now_ms);

void plan_end_job(struct plan *plan, struct slot *slot, int64_t now_ms);

/* The rank of a node's process. Both count from 0, the node within its slot. */
uint32_t plan_rank(const struct slot *slot, uint32_t node, uint32_t process);

#endif
