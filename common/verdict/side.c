/* Choosing among a picture's parties. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/verdict/picture.h"

static int by_size(const void *a, const void *b)
{
    const struct party *left = *(const struct party *const *)a;
    const struct party *right = *(const struct party *const *)b;

    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return (left > right) - (left < right);
}

/* The largest party may hold most ranges, and those need no sorting. */
static struct rankset ranks_of(const struct picture *picture,
                               const struct side *side)
{
    struct rankpile pile = {0};
    struct rankset ranks = {0};

    if (side->party_count == 1)
        return side->parties[0]->ranks;
    for (size_t i = 0; i < side->party_count; i++) {
        if (i == 0)
            rankset_add_set(&ranks, &side->parties[i]->ranks);
        else
            rankpile_add(&pile, &side->parties[i]->ranks);
    }
    rankset_add_pile(&ranks, &pile);
    rankpile_clear(&pile);
    return rankset_move(&ranks, picture->arena);
}

/* Rules ask for the same few sides again and again. */
static void find_ranks(const struct picture *picture, struct side *side)
{
    struct sides *sides = picture->sides;

    for (size_t i = 0; i < MIN(sides->count, COUNT_OF(sides->recent)); i++) {
        const struct side *known = &sides->recent[i];

        if (known->party_count == side->party_count &&
            memcmp(known->parties, side->parties,
                   side->party_count * sizeof(struct party *)) == 0) {
            side->ranks = known->ranks;
            side->count = known->count;
            return;
        }
    }
    side->ranks = ranks_of(picture, side);
    side->count = rankset_count(&side->ranks);
    if (side->party_count > 1)
        sides->recent[sides->count++ % COUNT_OF(sides->recent)] = *side;
}

static struct side select_side(const struct picture *picture, unsigned states,
                               bool (*test)(const Pb__Group *group),
                               const struct rankset *others)
{
    struct side side = {0};

    side.parties = arena_alloc(picture->arena, picture->party_count,
                               sizeof(struct party *));
    for (size_t i = 0; i < picture->party_count; i++) {
        const struct party *party = &picture->parties[i];

        if ((states >> party->group->state & 1) &&
            (!test || test(party->group)) &&
            !(others && rankset_overlaps(&party->ranks, others)))
            side.parties[side.party_count++] = party;
    }
    qsort(side.parties, side.party_count, sizeof(struct party *), by_size);
    find_ranks(picture, &side);
    return side;
}

struct side picture_side(const struct picture *picture, unsigned states,
                         bool (*test)(const Pb__Group *group))
{
    return select_side(picture, states, test, NULL);
}

struct side picture_side_of(const struct picture *picture,
                            const struct rankset *ranks)
{
    struct side side = {.parties =
                            arena_alloc(picture->arena, picture->party_count,
                                        sizeof(struct party *))};
    struct rankset copy = {0};

    for (size_t i = 0; i < picture->party_count; i++) {
        if (rankset_overlaps(&picture->parties[i].ranks, ranks))
            side.parties[side.party_count++] = &picture->parties[i];
    }
    qsort(side.parties, side.party_count, sizeof(struct party *), by_size);
    rankset_add_set(&copy, ranks);
    side.ranks = rankset_move(&copy, picture->arena);
    side.count = rankset_count(ranks);
    return side;
}

bool picture_has(const struct picture *picture, unsigned states,
                 bool (*test)(const Pb__Group *group))
{
    for (size_t i = 0; i < picture->party_count; i++) {
        const Pb__Group *group = picture->parties[i].group;

        if ((states >> group->state & 1) && test(group))
            return true;
    }
    return false;
}

struct side picture_rest(const struct picture *picture, unsigned states,
                         const struct rankset *others)
{
    return select_side(picture, states, NULL, others);
}
