#include "common/verdict/checkpoint.h"

#include <stdlib.h>

#include "common/base/text.h"

enum {
    /* Nodes that write further apart write different checkpoints. */
    GAP_MS = 2000,
    RECENT_CHECKPOINTS = 32,
};

#define MAX_AGE_MS (INT64_C(1) << 40)

static int64_t time_of(const struct set_evidence *part, uint64_t age_ms)
{
    return part->received_ms -
           (age_ms < MAX_AGE_MS ? (int64_t)age_ms : MAX_AGE_MS);
}

static int compare_beginnings(const void *a, const void *b)
{
    const struct set_evidence *first = a, *second = b;
    int64_t lead_ms = time_of(first, first->set->began_ms) -
                      time_of(second, second->set->began_ms);

    if (lead_ms == 0)
        return (first->set->id > second->set->id) -
               (first->set->id < second->set->id);
    return lead_ms < 0 ? -1 : 1;
}

static bool takes(const struct checkpoint *checkpoint,
                  const struct set_evidence *part)
{
    const Pb__FileSet *set = part->set;

    if (checkpoint->first->family != set->family ||
        checkpoint->first->earlier != set->earlier ||
        !text_equal(checkpoint->parts[0]->world, part->world) ||
        time_of(part, set->began_ms) > checkpoint->ended_ms + GAP_MS)
        return false;
    for (size_t i = 0; i < checkpoint->part_count; i++) {
        if (text_equal(checkpoint->parts[i]->node, part->node))
            return false;
    }
    return true;
}

static void add_part(struct checkpoint *checkpoint,
                     const struct set_evidence *part, struct arena *arena)
{
    const Pb__FileSet *set = part->set;
    int64_t ended_ms = time_of(part, set->ended_ms);
    bool shared = checkpoint->part_count > 0 && set->path &&
                  text_equal(set->path, checkpoint->first->path) &&
                  (set->earlier || text_equal(set->path, set->pattern));

    if (!shared) {
        checkpoint->files += set->files;
        checkpoint->bytes += set->bytes;
    } else if (set->bytes > checkpoint->bytes) {
        checkpoint->bytes = set->bytes;
    }
    if (ended_ms > checkpoint->ended_ms)
        checkpoint->ended_ms = ended_ms;
    checkpoint->partial |= set->n_partial > 0;
    checkpoint->lost |= set->lost;
    ARENA_APPEND(arena, checkpoint->parts, checkpoint->part_count, part);
}

struct checkpoint_list checkpoint_merge(const struct set_evidence *sets,
                                        size_t count, struct arena *arena)
{
    struct set_evidence *sorted = arena_alloc(arena, count, sizeof(*sorted));
    struct checkpoint_list list = {
        arena, arena_alloc(arena, count, sizeof(*list.items)), 0};

    for (size_t i = 0; i < count; i++)
        sorted[i] = sets[i];
    qsort(sorted, count, sizeof(*sorted), compare_beginnings);
    for (const struct set_evidence *part = sorted; part < sorted + count;
         part++) {
        size_t i = list.count > RECENT_CHECKPOINTS
                       ? list.count - RECENT_CHECKPOINTS
                       : 0;

        while (i < list.count && !takes(&list.items[i], part))
            i++;
        if (i == list.count)
            list.items[list.count++] = (struct checkpoint){
                .first = part->set,
                .began_ms = time_of(part, part->set->began_ms),
                .ended_ms = time_of(part, part->set->began_ms),
                .plain = part->set->id == 0};
        add_part(&list.items[i], part, arena);
    }
    return list;
}

static bool is_complete_kin(const struct checkpoint *other,
                            const struct checkpoint *checkpoint)
{
    return !other->partial && !other->plain &&
           other->first->family == checkpoint->first->family;
}

bool checkpoint_is_pending(const struct checkpoint_list *list,
                           const struct checkpoint *checkpoint)
{
    for (const struct checkpoint *later = checkpoint + 1;
         checkpoint->partial && later < list->items + list->count; later++) {
        if (is_complete_kin(later, checkpoint) &&
            later->began_ms >= checkpoint->ended_ms)
            return false;
    }
    return checkpoint->partial;
}

const struct checkpoint *checkpoint_before(const struct checkpoint_list *list,
                                           const struct checkpoint *checkpoint,
                                           bool kept)
{
    for (size_t i = (size_t)(checkpoint - list->items); i-- > 0;) {
        const struct checkpoint *other = &list->items[i];

        if (is_complete_kin(other, checkpoint) && !(kept && other->lost))
            return other;
    }
    return NULL;
}

const char *checkpoint_shortage_name(Pb__Shortage shortage)
{
    switch (shortage) {
    case PB__SHORTAGE__NO_SPACE:
        return "disk_full";
    case PB__SHORTAGE__NO_INODES:
        return "no_inodes";
    case PB__SHORTAGE__OVER_QUOTA:
        return "quota";
    default:
        return NULL;
    }
}

const char *checkpoint_obstacle(const struct checkpoint *checkpoint)
{
    const char *name = NULL;

    for (size_t i = 0; i < checkpoint->part_count; i++) {
        const Pb__FileSet *set = checkpoint->parts[i]->set;

        for (size_t j = 0; j < set->n_partial; j++) {
            if (set->partial[j]->capped)
                return "size_limit";
        }
        if (!name)
            name = checkpoint_shortage_name(set->shortage);
    }
    return name;
}
