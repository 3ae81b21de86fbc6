/* best.h - the first few of many items in some order, without sorting all. */
#ifndef COMMON_BEST_H
#define COMMON_BEST_H

#include <stddef.h>

#include "common/base/arena.h"

/* Set the first three members, and leave the rest zero. */
struct best {
    struct arena *arena;
    size_t most;
    /* As for qsort() over an array of pointers to the items. */
    int (*compare)(const void *left, const void *right);
    const void **items;
    size_t count;
    const void *last; /* most items are known that come no later than it */
};

/* Keeps the pointer. */
void best_offer(struct best *best, const void *item);

/* Leaves at most most in items, in order. Offer none after it. */
void best_settle(struct best *best);

#endif
