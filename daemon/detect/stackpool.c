#include "daemon/detect/stackpool.h"

#include <uthash.h>

#include "common/wire/codec.h"

struct pooled_stack {
    const Pb__Group *group; /* with nothing but frames */
    UT_hash_handle hh;      /* by that group, encoded */
};

void stackpool_clear(struct stackpool *pool)
{
    HASH_CLEAR(hh, pool->stacks);
    arena_destroy(pool->arena);
    pool->arena = NULL;
}

static Pb__Frame **pooled_frames(struct stackpool *pool, const Pb__Group *group,
                                 struct arena *scratch)
{
    Pb__Group bare = PB__GROUP__INIT;
    struct pooled_stack *stack;
    const uint8_t *key;
    size_t size;

    bare.frames = group->frames;
    bare.n_frames = group->n_frames;
    key = codec_encode(scratch, &bare.base, &size);
    HASH_FIND(hh, pool->stacks, key, size, stack);
    if (stack)
        return stack->group->frames;
    if (!pool->arena)
        pool->arena = arena_create();
    stack = arena_alloc(pool->arena, 1, sizeof(*stack));
    stack->group = codec_copy(pool->arena, &bare.base);
    key = arena_copy(pool->arena, key, size);
    HASH_ADD_KEYPTR(hh, pool->stacks, key, size, stack);
    return stack->group->frames;
}

static Pb__Group **copy_groups(struct stackpool *pool, struct arena *arena,
                               Pb__Group *const *groups, size_t count)
{
    Pb__Group **copies = arena_alloc(arena, count, sizeof(Pb__Group *));
    struct arena *scratch = arena_create();

    for (size_t i = 0; i < count; i++) {
        Pb__Group rest = *groups[i];

        rest.n_frames = 0;
        copies[i] = codec_copy(arena, &rest.base);
        copies[i]->frames = pooled_frames(pool, groups[i], scratch);
        copies[i]->n_frames = groups[i]->n_frames;
    }
    arena_destroy(scratch);
    return copies;
}

const Pb__Report *stackpool_copy(struct stackpool *pool, struct arena *arena,
                                 const Pb__Report *report)
{
    Pb__Report rest = *report;
    Pb__Report *copy;

    rest.n_groups = rest.n_threads = 0;
    copy = codec_copy(arena, &rest.base);
    copy->groups = copy_groups(pool, arena, report->groups, report->n_groups);
    copy->n_groups = report->n_groups;
    copy->threads =
        copy_groups(pool, arena, report->threads, report->n_threads);
    copy->n_threads = report->n_threads;
    return copy;
}
