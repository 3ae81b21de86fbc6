/* rankset.h - sets of ranks, kept as sorted ranges. */
#ifndef COMMON_RANKSET_H
#define COMMON_RANKSET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/arena.h"

#define RANKSET_MAX_RANK 99999999

struct rank_range {
    uint32_t first;
    uint32_t last;
};

/* Start from {0}, the empty set, and end with rankset_clear(). Callers may
 * read the ranges, which neither overlap nor touch. */
struct rankset {
    struct rank_range *ranges;
    size_t range_count;
    size_t capacity;
};

/* Empties set and frees its memory. */
void rankset_clear(struct rankset *set);

void rankset_add(struct rankset *set, uint32_t rank);
void rankset_add_range(struct rankset *set, uint32_t first, uint32_t last);
void rankset_add_set(struct rankset *set, const struct rankset *other);
void rankset_remove_set(struct rankset *set, const struct rankset *other);

/* Removes the ranks that other lacks. */
void rankset_keep_set(struct rankset *set, const struct rankset *other);

/* Adds ranks written as "0-3,7", in rising order; "" adds none. Returns 0, or
 * -1 with set unchanged. */
int rankset_add_text(struct rankset *set, const char *text);

uint32_t rankset_count(const struct rankset *set);
bool rankset_has(const struct rankset *set, uint32_t rank);
bool rankset_equal(const struct rankset *a, const struct rankset *b);
bool rankset_overlaps(const struct rankset *a, const struct rankset *b);

/* Such as "0-3,7", or "". */
char *rankset_text(const struct rankset *set, struct arena *arena);

/* Empties set, and returns its ranks in the arena's memory. Never change or
 * clear the result. */
struct rankset rankset_move(struct rankset *set, struct arena *arena);

/* Ranges in any order. Adding many interleaved sets to a rankset one by one
 * takes quadratic time; piling them up first does not. Start from {0}, and end
 * with rankpile_clear(). */
struct rankpile {
    struct rank_range *ranges;
    size_t range_count;
    size_t capacity;
};

void rankpile_add(struct rankpile *pile, const struct rankset *set);
void rankpile_clear(struct rankpile *pile);

/* Sorts pile, and adds its ranks to set. */
void rankset_add_pile(struct rankset *set, struct rankpile *pile);

/* Sorts pile, and adds the ranks that it holds more than once to set. */
void rankset_add_repeats(struct rankset *set, struct rankpile *pile);

#endif
