/* dice.h - random numbers that are the same for a seed on every machine. */
#ifndef SIM_DICE_H
#define SIM_DICE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/hash.h"

struct dice {
    uint64_t state;
};

/* From low to high, both included. */
static inline int64_t dice_between(struct dice *dice, int64_t low, int64_t high)
{
    dice->state = hash_number(HASH_START, dice->state + 1) ^ dice->state >> 29;
    return low + (int64_t)((dice->state >> 11) % (uint64_t)(high - low + 1));
}

static inline bool dice_percent(struct dice *dice, int percent)
{
    return dice_between(dice, 0, 99) < percent;
}

#endif
