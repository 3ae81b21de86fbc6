#include "cli/analyze/align.h"

#include <string.h>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/stack/merge.h"
#include "common/verdict/paste.h"

#define MAX_MODELS 16

/* The fullest of the stacks with one call and one innermost function. */
struct models {
    Pb__Group *each;
    size_t count;
};

/* The first of the application's frames from index on, or n_frames. */
static size_t next_own(const Pb__Group *group, size_t index)
{
    while (index < group->n_frames && !merge_frame_counts(group->frames[index]))
        index++;
    return index;
}

static bool same_site(const Pb__Frame *a, const Pb__Frame *b)
{
    if (!text_equal(a->function, b->function))
        return false;
    if (a->line && b->line)
        return a->line == b->line;
    return a->offset == b->offset ||
           (a->function &&
            (a->offset == PASTE_NO_OFFSET || b->offset == PASTE_NO_OFFSET ||
             (a->offset ^ b->offset) & PASTE_NO_OFFSET));
}

static bool agree(const Pb__Group *a, const Pb__Group *b)
{
    size_t i = next_own(a, 0);
    size_t j = next_own(b, 0);

    for (; i < a->n_frames && j < b->n_frames;
         i = next_own(a, i + 1), j = next_own(b, j + 1)) {
        if (!same_site(a->frames[i], b->frames[j]))
            return false;
    }
    return true;
}

static size_t fullness(const Pb__Group *group)
{
    size_t sum = 0;

    for (size_t i = next_own(group, 0); i < group->n_frames;
         i = next_own(group, i + 1))
        sum += 2U + 2U * (group->frames[i]->line > 0);
    return sum;
}

/* The model that group agrees with, which may be new; or NULL. */
static Pb__Group *model_for(struct index *index, const Pb__Group *group)
{
    size_t first = next_own(group, 0);
    struct models *models;
    void **slot;

    if (first == group->n_frames)
        return NULL;
    slot = index_slot(index, hash_text(hash_text(HASH_START, group->call),
                                       group->frames[first]->function));
    if (!*slot)
        *slot = arena_alloc(index->arena, 1, sizeof(*models));
    models = *slot;
    for (size_t i = 0; i < models->count; i++) {
        if (agree(&models->each[i], group))
            return &models->each[i];
    }
    if (models->count == MAX_MODELS)
        return NULL;
    ARENA_APPEND(index->arena, models->each, models->count, *group);
    return &models->each[models->count - 1];
}

/* The inner frames stay, for their locks and transports. */
static void take_callers(Pb__Group *group, const Pb__Group *model,
                         struct arena *arena)
{
    size_t inner = next_own(group, 0);
    size_t first = next_own(model, 0);
    size_t outer = model->n_frames - first;
    Pb__Frame **frames = arena_alloc(arena, inner + outer, sizeof(Pb__Frame *));

    memcpy(frames, group->frames, inner * sizeof(Pb__Frame *));
    memcpy(frames + inner, model->frames + first, outer * sizeof(Pb__Frame *));
    group->frames = frames;
    group->n_frames = inner + outer;
}

/* Stacks that share their callers share this. */
static const Pb__Frame *outermost(const Pb__Group *group)
{
    return group->frames[group->n_frames - 1];
}

void align_stacks(struct roll *roll)
{
    struct arena *scratch = arena_create();
    struct index index = {scratch, NULL};

    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < roll->count; i++) {
            struct posture *posture = roll->processes[i]->posture;
            Pb__Group *model =
                posture ? model_for(&index, &posture->group) : NULL;

            if (!model)
                continue;
            if (pass == 0 && fullness(&posture->group) > fullness(model))
                *model = posture->group;
            if (pass == 1 && outermost(model) != outermost(&posture->group))
                take_callers(&posture->group, model, roll->traces->arena);
        }
    }
    arena_destroy(scratch);
}
