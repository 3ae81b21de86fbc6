#include "agent/death/layout.h"

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "common/wire/codec.h"

enum {
    GROWTH = 16
};

/* With the path that follows it, the key of a part. */
struct origin {
    uint64_t size;
    uint64_t offset;
    uint64_t device;
    uint64_t inode;
};

struct part {
    UT_hash_handle hh;
    size_t references;
    struct origin origin;
    char path[];
};

struct placed {
    uint64_t start;
    struct part *part;
};

static struct part *parts;
static pthread_mutex_t parts_lock = PTHREAD_MUTEX_INITIALIZER;

static struct part *hold_part(const Pb__CodeMapping *mapping)
{
    size_t key_bytes = sizeof(struct origin) + mapping->path.len;
    struct part *fresh = xcalloc(1, sizeof(*fresh) + mapping->path.len + 1);
    const char *key = (char *)fresh + offsetof(struct part, origin);
    struct part *part;

    fresh->origin =
        (struct origin){mapping->end - mapping->start, mapping->offset,
                        mapping->device, mapping->inode};
    memcpy(fresh->path, mapping->path.data, mapping->path.len);
    pthread_mutex_lock(&parts_lock);
    HASH_FIND(hh, parts, key, key_bytes, part);
    if (part) {
        free(fresh);
    } else {
        part = fresh;
        HASH_ADD_KEYPTR(hh, parts, key, key_bytes, part);
    }
    part->references++;
    pthread_mutex_unlock(&parts_lock);
    return part;
}

static void release_part(struct part *part)
{
    pthread_mutex_lock(&parts_lock);
    if (--part->references == 0) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is listed */
        HASH_DEL(parts, part);
        free(part);
    }
    pthread_mutex_unlock(&parts_lock);
}

static bool is_alike(const struct placed *old, const Pb__CodeMapping *mapping)
{
    const struct origin *origin = &old->part->origin;

    return old->start == mapping->start &&
           old->start + origin->size == mapping->end &&
           origin->inode == mapping->inode &&
           origin->offset == mapping->offset &&
           origin->device == mapping->device;
}

void layout_add(struct layout *layout, const Pb__CodeMapping *mapping)
{
    /* A library that is loaded again and again tends to return to its place. */
    for (size_t i = 0; i < layout->count; i++) {
        struct placed old = layout->placed[i];

        if (!is_alike(&old, mapping))
            continue;
        memmove(layout->placed + i, layout->placed + i + 1,
                (layout->count - i - 1) * sizeof(old));
        layout->placed[layout->count - 1] = old;
        return;
    }
    if (layout->count == LAYOUT_MAX_MAPPINGS)
        return;
    if (layout->count % GROWTH == 0)
        layout->placed = xreallocarray(layout->placed, layout->count + GROWTH,
                                       sizeof(*layout->placed));
    layout->placed[layout->count++] =
        (struct placed){mapping->start, hold_part(mapping)};
}

Pb__CodeMapping **layout_list(const struct layout *layout, struct arena *arena)
{
    Pb__CodeMapping **list = arena_alloc(arena, layout->count, sizeof(void *));

    for (size_t i = 0; i < layout->count; i++) {
        struct part *part = layout->placed[i].part;

        list[i] = codec_new(arena, &pb__code_mapping__descriptor);
        list[i]->start = layout->placed[i].start;
        list[i]->end = list[i]->start + part->origin.size;
        list[i]->offset = part->origin.offset;
        list[i]->device = part->origin.device;
        list[i]->inode = part->origin.inode;
        list[i]->path.data = (uint8_t *)part->path;
        list[i]->path.len = strlen(part->path);
    }
    return list;
}

void layout_clear(struct layout *layout)
{
    for (size_t i = 0; i < layout->count; i++)
        release_part(layout->placed[i].part);
    free(layout->placed);
    *layout = (struct layout){0};
}
