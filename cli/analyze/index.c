#include "cli/analyze/index.h"

#define uthash_malloc(size) arena_alloc(index->arena, 1, size)
#define uthash_free(pointer, size) ((void)0)
#include <uthash.h>

struct index_entry {
    uint64_t key;
    void *value;
    UT_hash_handle hh;
};

static struct index_entry *find(const struct index *index, uint64_t key)
{
    struct index_entry *entry;

    HASH_FIND(hh, index->entries, &key, sizeof(key), entry);
    return entry;
}

void *index_get(const struct index *index, uint64_t key)
{
    struct index_entry *entry = find(index, key);

    return entry ? entry->value : NULL;
}

void **index_slot(struct index *index, uint64_t key)
{
    struct index_entry *entry = find(index, key);

    if (!entry) {
        entry = arena_alloc(index->arena, 1, sizeof(*entry));
        entry->key = key;
        HASH_ADD(hh, index->entries, key, sizeof(key), entry);
    }
    return &entry->value;
}
