/* stacks.h - the merged stacks of a hung solver on one node: one rank has been
 * stopped, and the rest wait for it in a halo exchange or a reduction. */
#ifndef LOAD_STACKS_H
#define LOAD_STACKS_H

#include "tests/bench/scale/load/plan.h"
#include "wire.pb-c.h"

/* Adds groups and threads. node counts within the slot. */
void stacks_add(Pb__Report *report, const struct slot *slot, uint32_t node,
                struct arena *arena);

#endif
