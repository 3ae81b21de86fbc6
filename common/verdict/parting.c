#include "common/verdict/parting.h"

#include "common/base/text.h"
#include "common/stack/merge.h"

/* The next frame inwards from *index, which starts at n_frames, or NULL. */
static const Pb__Frame *step_in(const Pb__Group *group, size_t *index)
{
    while (*index > 0) {
        const Pb__Frame *frame = group->frames[--*index];

        if (merge_frame_counts(frame))
            return frame;
    }
    return NULL;
}

size_t parting_depth(const Pb__Group *a, const Pb__Group *b)
{
    size_t i = a->n_frames;
    size_t j = b->n_frames;

    for (size_t depth = 0;; depth++) {
        const Pb__Frame *left = step_in(a, &i);
        const Pb__Frame *right = step_in(b, &j);

        if (!left || !right || !text_equal(left->function, right->function) ||
            !text_equal(left->module, right->module))
            return depth;
        /* Two calls from different places part here, even if they go to the
         * same function. */
        if (left->line != right->line ||
            (!left->line && left->offset != right->offset))
            return depth + 1;
    }
}

const Pb__Frame *parting_frame_at(const Pb__Group *group, size_t depth)
{
    const Pb__Frame *frame = NULL;

    for (size_t index = group->n_frames; depth > 0; depth--)
        frame = step_in(group, &index);
    return frame;
}

const Pb__Frame *parting_frame(const struct picture *picture)
{
    struct side live = picture_side(picture, STATES_LIVE, NULL);
    const Pb__Group *first;
    size_t depth = SIZE_MAX;

    if (live.party_count < 2)
        return NULL;
    first = live.parties[0]->group;
    for (size_t i = 1; i < live.party_count; i++) {
        size_t shared = parting_depth(first, live.parties[i]->group);

        depth = shared < depth ? shared : depth;
    }
    return parting_frame_at(first, depth);
}
