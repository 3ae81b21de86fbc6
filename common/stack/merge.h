/* merge.h - folds stacks that are alike into groups of ranks.
 *
 * Stacks are alike when their state, flags, call and application frames are,
 * wherever the progress engine happened to be. Guessed frames do not count,
 * nor does the position of a rank that moves within its innermost function.
 * Merging groups that are already merged gives the same as merging once. */
#ifndef COMMON_MERGE_H
#define COMMON_MERGE_H

#include <stdbool.h>

#include "common/base/arena.h"
#include "wire.pb-c.h"

struct merge;

struct merge *merge_create(void);

/* Accepts NULL. */
void merge_destroy(struct merge *merge);

/* Copies what it keeps. A group with malformed ranks is left out. */
void merge_add(struct merge *merge, const Pb__Group *group);

/* The groups, ordered by their lowest rank. Each has the frames of its most
 * telling member: one on a lock, else one in a transport. Sets *count. */
Pb__Group **merge_groups(const struct merge *merge, struct arena *arena,
                         size_t *count);

/* Whether the group's ranks are inside a communication call. */
bool merge_in_call(const Pb__Group *group);

/* Whether they are surely inside a signal's handler. */
bool merge_in_handler(const Pb__Group *group);

/* Whether frame is the application's own, and no guess. */
bool merge_frame_counts(const Pb__Frame *frame);

/* Equal for groups whose application frames are alike, whatever their state,
 * flags and call. */
uint64_t merge_place(const Pb__Group *group);

#endif
