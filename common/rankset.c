#include "common/rankset.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/sort.h"

/* Up to this many ranges are cheaper to insert than to merge in one pass. */
#define FEW_RANGES 16

void rankset_clear(struct rankset *set)
{
    free(set->ranges);
    *set = (struct rankset){0};
}

/* The index of the first range from low on that ends at or after rank, or else
 * high. */
static size_t bisect(const struct rankset *set, size_t low, size_t high,
                     uint32_t rank)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (set->ranges[middle].last < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t search(const struct rankset *set, uint32_t rank)
{
    return bisect(set, 0, set->range_count, rank);
}

/* The same for rising ranks, at a cost that grows with the distance from the
 * previous result alone. */
static size_t search_on(const struct rankset *set, size_t low, uint32_t rank)
{
    size_t high = low;

    for (size_t leap = 1;
         high < set->range_count && set->ranges[high].last < rank; leap *= 2) {
        low = high + 1;
        high += leap;
    }
    return bisect(set, low, MIN(high, set->range_count), rank);
}

static inline void reserve(struct rankset *set, size_t count)
{
    if (set->ranges && count <= set->capacity)
        return;
    set->capacity = MAX(count, set->capacity * 2);
    set->ranges =
        xreallocarray(set->ranges, set->capacity, sizeof(*set->ranges));
}

/* For a range that starts no earlier than any of set's. */
static inline void append(struct rankset *set, uint32_t first, uint32_t last)
{
    size_t count = set->range_count;

    if (count == 0 || first > (uint64_t)set->ranges[count - 1].last + 1) {
        reserve(set, count + 1);
        set->ranges[set->range_count++] = (struct rank_range){first, last};
    } else if (last > set->ranges[count - 1].last) {
        set->ranges[count - 1].last = last;
    }
}

static void insert(struct rankset *set, uint32_t first, uint32_t last)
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
    reserve(set, set->range_count + 1);
    memmove(set->ranges + start + 1, set->ranges + end,
            (set->range_count - end) * sizeof(*set->ranges));
    set->ranges[start] = (struct rank_range){first, last};
    set->range_count = set->range_count + 1 - (end - start);
}

void rankset_add_range(struct rankset *set, uint32_t first, uint32_t last)
{
    if (set->range_count == 0 ||
        set->ranges[set->range_count - 1].first <= first)
        append(set, first, last);
    else
        insert(set, first, last);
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

        append(&both, next.first, next.last);
    }
    rankset_clear(set);
    *set = both;
}

/* Empties other. */
static void take_set(struct rankset *set, struct rankset *other)
{
    if (set->range_count == 0) {
        rankset_clear(set);
        *set = *other;
        *other = (struct rankset){0};
    }
    rankset_add_set(set, other);
    rankset_clear(other);
}

void rankset_remove_set(struct rankset *set, const struct rankset *other)
{
    struct rankset rest = {0};
    size_t from = 0;

    for (size_t i = 0; i < set->range_count; i++) {
        uint64_t next = set->ranges[i].first;
        uint32_t last = set->ranges[i].last;

        from = search_on(other, from, set->ranges[i].first);
        for (size_t j = from;
             j < other->range_count && other->ranges[j].first <= last; j++) {
            if (other->ranges[j].first > next)
                append(&rest, next, other->ranges[j].first - 1);
            next = (uint64_t)other->ranges[j].last + 1;
        }
        if (next <= last)
            append(&rest, next, last);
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
    const char *at = *text;
    uint32_t number = 0;

    for (; *at >= '0' && *at <= '9'; at++) {
        number = number * 10 + (uint32_t)(*at - '0');
        if (number > RANKSET_MAX_RANK)
            return false;
    }
    if (at == *text)
        return false;
    *text = at;
    *rank = number;
    return true;
}

int rankset_add_text(struct rankset *set, const char *text)
{
    struct rankset read = {0};
    uint32_t least = 0;
    int rc = -1;

    reserve(&read, strlen(text) / sizeof("999999") + 1);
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
        append(&read, first, last);
        least = last + 1;
    }
    if (read.range_count > 0)
        take_set(set, &read);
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

bool rankset_has(const struct rankset *set, uint32_t rank)
{
    size_t i = search(set, rank);

    return i < set->range_count && set->ranges[i].first <= rank;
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
    for (size_t i = 0, j = 0; i < a->range_count; i++) {
        j = search_on(b, j, a->ranges[i].first);
        if (j < b->range_count && b->ranges[j].first <= a->ranges[i].last)
            return true;
    }
    return false;
}

/* Writes backwards from end, and returns the start. */
static char *write_rank(char *end, uint32_t rank)
{
    do
        *--end = (char)('0' + rank % 10);
    while (rank /= 10);
    return end;
}

char *rankset_text(const struct rankset *set, struct arena *arena)
{
    size_t size = set->range_count * sizeof(",4294967295-4294967295") + 1;
    char *buffer = xreallocarray(NULL, size, 1);
    char *start = buffer + size - 1;
    char *text;

    *start = '\0';
    for (size_t i = set->range_count; i-- > 0;) {
        const struct rank_range *range = &set->ranges[i];

        if (range->last > range->first) {
            start = write_rank(start, range->last);
            *--start = '-';
        }
        start = write_rank(start, range->first);
        if (i > 0)
            *--start = ',';
    }
    text = arena_strdup(arena, start);
    free(buffer);
    return text;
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

static void sort_pile(struct rankpile *pile)
{
    sort_by_key(pile->ranges, pile->range_count, sizeof(*pile->ranges));
}

void rankset_add_pile(struct rankset *set, struct rankpile *pile)
{
    struct rankset sorted = {0};

    sort_pile(pile);
    for (size_t i = 0; i < pile->range_count; i++)
        append(&sorted, pile->ranges[i].first, pile->ranges[i].last);
    take_set(set, &sorted);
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
