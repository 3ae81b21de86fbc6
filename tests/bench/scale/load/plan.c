#include "tests/bench/scale/load/plan.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    USERS = 200,
    FIRST_UID = 20000,
    MEAN_LIFE_SECONDS = 600,
    MAX_CHURNING_NODES = 128,
    GAP_MS = 2000,
    MAX_HEAD_START_MS = 1800000,
};

/* Percent of the nodes, and the size of their jobs; 0 stands for one job. The
 * nodes that are left over have a job each. */
static const uint32_t mix[][2] = {
    {20, 0}, {10, 0}, {15, 128}, {15, 16}, {15, 4}};

static uint32_t roll(struct plan *plan, uint32_t sides)
{
    return (uint32_t)nrand48(plan->dice) % sides;
}

static void start_job(struct plan *plan, struct slot *slot, int64_t now_ms)
{
    slot->job = ++plan->last_job;
    snprintf(slot->id, sizeof(slot->id), "%u", slot->job);
    slot->uid = FIRST_UID + roll(plan, USERS);
    slot->has_probe = slot != plan->slots && roll(plan, 4) == 0;
    slot->has_steps = slot != plan->slots && roll(plan, 8) == 0;
    slot->started_ms = now_ms;
    slot->ended_ms = slot->hung_ms = 0;
}

/* Returns how many nodes have a slot now. */
static uint32_t add_slots(struct plan *plan, uint32_t used, uint32_t nodes,
                          uint32_t size)
{
    for (; size > 0 && nodes >= size; nodes -= size, used += size)
        plan->slots[plan->count++] =
            (struct slot){.first_node = used, .nodes = size};
    return used;
}

void plan_init(struct plan *plan, enum shape shape, uint32_t nodes,
               int64_t now_ms)
{
    uint32_t used = 0;

    *plan = (struct plan){.slots = xcalloc(nodes, sizeof(*plan->slots)),
                          .last_job = 4700000};
    for (size_t i = 0; shape == SHAPE_MIX && i < COUNT_OF(mix); i++) {
        uint32_t share = nodes * mix[i][0] / 100;

        used = add_slots(plan, used, share, mix[i][1] ? mix[i][1] : share);
    }
    add_slots(plan, used, nodes - used, shape == SHAPE_MIX ? 1 : nodes);
    plan->slots->round_robin = shape == SHAPE_ROUND_ROBIN;
    start_job(plan, plan->slots, now_ms - MAX_HEAD_START_MS);
    for (size_t i = 1; i < plan->count; i++)
        start_job(plan, &plan->slots[i],
                  now_ms - roll(plan, MAX_HEAD_START_MS));
}

void plan_clear(struct plan *plan)
{
    free(plan->slots);
}

void plan_end_job(struct plan *plan, struct slot *slot, int64_t now_ms)
{
    slot->ended_ms = now_ms;
    plan->ended++;
}

void plan_tick(struct plan *plan, bool churn, int64_t now_ms)
{
    for (size_t i = 0; i < plan->count && plan->count > 1; i++) {
        struct slot *slot = &plan->slots[i];

        if (slot->ended_ms && now_ms - slot->ended_ms >= GAP_MS)
            start_job(plan, slot, now_ms);
        else if (churn && i > 0 && !slot->ended_ms &&
                 slot->nodes <= MAX_CHURNING_NODES &&
                 roll(plan, MEAN_LIFE_SECONDS) == 0)
            plan_end_job(plan, slot, now_ms);
    }
}

uint32_t plan_rank(const struct slot *slot, uint32_t node, uint32_t process)
{
    return slot->round_robin ? process * slot->nodes + node
                             : node * PLAN_RANKS_PER_NODE + process;
}
