/* merge.h - folds stacks that are alike into groups of ranks.
 *
 * Stacks are alike when their state, flags, call and application frames are,
 * wherever the progress engine happened to be. Guessed frames do not count. */
#ifndef COMMON_MERGE_H
#define COMMON_MERGE_H

#include "common/base/arena.h"
#include "wire.pb-c.h"

struct merge;

struct merge *merge_create(void);

/* Accepts NULL. */
void merge_destroy(struct merge *merge);

/* Copies what it keeps. A group with malformed ranks is left out. */
void merge_add(struct merge *merge, const Pb__Group *group);

/* The groups, ordered by their lowest rank. Sets *count. */
Pb__Group **merge_groups(const struct merge *merge, struct arena *arena,
                         size_t *count);

#endif
