/* index.h - from hashes to pointers. */
#ifndef CLI_ANALYZE_INDEX_H
#define CLI_ANALYZE_INDEX_H

#include <stdint.h>

#include "common/base/arena.h"

/* Start with an arena and no entries. It needs no clearing. */
struct index {
    struct arena *arena;
    struct index_entry *entries;
};

/* NULL if there is none. */
void *index_get(const struct index *index, uint64_t key);

/* The place of key's pointer, which is NULL at first. */
void **index_slot(struct index *index, uint64_t key);

#endif
