#include "common/rankset.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Up to this many ranges are cheaper to insert than to merge in one pass. */
#define FEW_RANGES 16

void rankset_clear(struct rankset *set)
{
    free(set->ranges);
    *set = (struct rankset){0};
}

/* The index of the first range that ends at or after rank. */
static size_t search(const struct rankset *set, uint32_t rank)
{
    size_t low = 0;
    size_t high = set->range_count;

    /* Sets are mostly built in rising order. */
    if (high > 0 && set->ranges[high - 1].last < rank)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (set->ranges[middle].last < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void rankset_add_range(struct rankset *set, uint32_t first, uint32_t last)
{
    size_t start = search(set, first ? first - 1 : 0);
    size_t end = start;

    for (;
         end < set->range_count && set->ranges[end].first <= (uint64_t)last + 1;
         end++) {
        if (set->ranges[end].first < first)
            first = set->ranges[end].first;
        if (set->ranges[end].last > last)
            last = set->ranges[end].last;
    }
    if (!set->ranges || set->range_count == set->capacity) {
        set->capacity = set->capacity ? set->capacity * 2 : 2;
        set->ranges =
            xreallocarray(set->ranges, set->capacity, sizeof(*set->ranges));
    }
    memmove(set->ranges + start + 1, set->ranges + end,
            (set->range_count - end) * sizeof(*set->ranges));
    set->ranges[start] = (struct rank_range){first, last};
    set->range_count = set->range_count + 1 - (end - start);
}

void rankset_add(struct rankset *set, uint32_t rank)
{
    rankset_add_range(set, rank, rank);
}

void rankset_add_set(struct rankset *set, const struct rankset *other)
{
    struct rankset both = {0};
    size_t i = 0;
    size_t j = 0;

    if (other->range_count <= FEW_RANGES) {
        for (; j < other->range_count; j++)
            rankset_add_range(set, other->ranges[j].first,
                              other->ranges[j].last);
        return;
    }
    while (i < set->range_count || j < other->range_count) {
        bool ours = j == other->range_count ||
                    (i < set->range_count &&
                     set->ranges[i].first < other->ranges[j].first);
        struct rank_range next = ours ? set->ranges[i++] : other->ranges[j++];

        rankset_add_range(&both, next.first, next.last);
    }
    rankset_clear(set);
    *set = both;
}

void rankset_remove_set(struct rankset *set, const struct rankset *other)
{
    struct rankset rest = {0};

    for (size_t i = 0; i < set->range_count; i++) {
        uint64_t next = set->ranges[i].first;
        uint32_t last = set->ranges[i].last;

        for (size_t j = search(other, set->ranges[i].first);
             j < other->range_count && other->ranges[j].first <= last; j++) {
            if (other->ranges[j].first > next)
                rankset_add_range(&rest, next, other->ranges[j].first - 1);
            next = (uint64_t)other->ranges[j].last + 1;
        }
        if (next <= last)
            rankset_add_range(&rest, next, last);
    }
    rankset_clear(set);
    *set = rest;
}

void rankset_keep_set(struct rankset *set, const struct rankset *other)
{
    struct rankset lacking = {0};

    rankset_add_set(&lacking, set);
    rankset_remove_set(&lacking, other);
    rankset_remove_set(set, &lacking);
    rankset_clear(&lacking);
}

static bool read_rank(const char **text, uint32_t *rank)
{
    if (!isdigit((unsigned char)**text))
        return false;
    for (*rank = 0; isdigit((unsigned char)**text); (*text)++) {
        *rank = *rank * 10 + (uint32_t)(**text - '0');
        if (*rank > RANKSET_MAX_RANK)
            return false;
    }
    return true;
}

int rankset_add_text(struct rankset *set, const char *text)
{
    struct rankset read = {0};
    uint32_t least = 0;
    int rc = -1;

    while (*text) {
        uint32_t first;
        uint32_t last;

        if (read.range_count > 0 && *text++ != ',')
            goto out;
        if (!read_rank(&text, &first) || first < least)
            goto out;
        last = first;
        if (*text == '-') {
            text++;
            if (!read_rank(&text, &last) || last < first)
                goto out;
        }
        rankset_add_range(&read, first, last);
        least = last + 1;
    }
    rankset_add_set(set, &read);
    rc = 0;
out:
    rankset_clear(&read);
    return rc;
}

uint32_t rankset_count(const struct rankset *set)
{
    uint32_t count = 0;

    for (size_t i = 0; i < set->range_count; i++)
        count += set->ranges[i].last - set->ranges[i].first + 1;
    return count;
}

static bool has_any(const struct rankset *set, uint32_t first, uint32_t last)
{
    size_t i = search(set, first);

    return i < set->range_count && set->ranges[i].first <= last;
}

bool rankset_has(const struct rankset *set, uint32_t rank)
{
    return has_any(set, rank, rank);
}

bool rankset_equal(const struct rankset *a, const struct rankset *b)
{
    return a->range_count == b->range_count &&
           (a->range_count == 0 ||
            memcmp(a->ranges, b->ranges, a->range_count * sizeof(*a->ranges)) ==
                0);
}

bool rankset_overlaps(const struct rankset *a, const struct rankset *b)
{
    if (a->range_count > b->range_count) {
        const struct rankset *larger = a;

        a = b;
        b = larger;
    }
    for (size_t i = 0; i < a->range_count; i++) {
        if (has_any(b, a->ranges[i].first, a->ranges[i].last))
            return true;
    }
    return false;
}

char *rankset_text(const struct rankset *set, struct arena *arena)
{
    size_t size = set->range_count * sizeof(",4294967295-4294967295") + 1;
    char *text = xcalloc(size, 1);
    size_t used = 0;

    for (size_t i = 0; i < set->range_count; i++) {
        const struct rank_range *range = &set->ranges[i];

        used += snprintf(text + used, size - used, "%s%u", i ? "," : "",
                         range->first);
        if (range->last > range->first)
            used += snprintf(text + used, size - used, "-%u", range->last);
    }
    return arena_take(arena, text);
}

struct rankset rankset_move(struct rankset *set, struct arena *arena)
{
    struct rankset moved = {
        .ranges = arena_copy(arena, set->ranges,
                             set->range_count * sizeof(*set->ranges)),
        .range_count = set->range_count,
    };

    rankset_clear(set);
    return moved;
}

void rankpile_add(struct rankpile *pile, const struct rankset *set)
{
    size_t total = pile->range_count + set->range_count;

    if (total > pile->capacity) {
        pile->capacity = total * 2;
        pile->ranges =
            xreallocarray(pile->ranges, pile->capacity, sizeof(*pile->ranges));
    }
    for (size_t i = 0; i < set->range_count; i++)
        pile->ranges[pile->range_count++] = set->ranges[i];
}

void rankpile_clear(struct rankpile *pile)
{
    free(pile->ranges);
    *pile = (struct rankpile){0};
}

static int by_first(const void *a, const void *b)
{
    const struct rank_range *left = a;
    const struct rank_range *right = b;

    return (left->first > right->first) - (left->first < right->first);
}

static void sort_pile(struct rankpile *pile)
{
    for (size_t i = 1; i < pile->range_count; i++) {
        if (pile->ranges[i].first < pile->ranges[i - 1].first) {
            qsort(pile->ranges, pile->range_count, sizeof(*pile->ranges),
                  by_first);
            return;
        }
    }
}

void rankset_add_pile(struct rankset *set, struct rankpile *pile)
{
    struct rankset sorted = {0};

    sort_pile(pile);
    for (size_t i = 0; i < pile->range_count; i++)
        rankset_add_range(&sorted, pile->ranges[i].first, pile->ranges[i].last);
    rankset_add_set(set, &sorted);
    rankset_clear(&sorted);
}

void rankset_add_repeats(struct rankset *set, struct rankpile *pile)
{
    uint32_t reached;

    if (pile->range_count == 0)
        return;
    sort_pile(pile);
    reached = pile->ranges[0].last;
    for (size_t i = 1; i < pile->range_count; i++) {
        struct rank_range range = pile->ranges[i];

        if (range.first <= reached)
            rankset_add_range(set, range.first,
                              range.last < reached ? range.last : reached);
        if (range.last > reached)
            reached = range.last;
    }
}
