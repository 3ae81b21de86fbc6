#include "daemon/job/graves.h"

#include <stdlib.h>
#include <string.h>

#include "common/wire/codec.h"

enum {
    FIRST_CAPACITY = 16,
    SLOTS_PER_GRAVE = 2,
    MAX_SHARED = 32, /* epitaphs that a report's deaths are compared with */
};

struct epitaph {
    struct arena *arena; /* holds it */
    const Pb__Death *record;
    const Pb__Group *stack;
    size_t uses;
};

/* An epitaph, with what it was made from. It counts as one use. */
struct pattern {
    struct epitaph *epitaph;
    const Pb__Group *stack;
    const uint8_t *bytes;
    size_t size;
};

/* The taking of one report. */
struct burial {
    const Pb__Report *report;
    struct arena *arena;
    struct rankset *stack_ranks; /* for each of its last_stacks */
    struct pattern patterns[MAX_SHARED];
    size_t pattern_count;
};

static void release(struct epitaph *epitaph)
{
    if (epitaph && --epitaph->uses == 0)
        arena_destroy(epitaph->arena);
}

void graves_clear(struct graves *graves)
{
    for (size_t i = 0; i < graves->list.count; i++)
        release(graves->items[i].epitaph);
    free(graves->list.items);
    free(graves->items);
    free(graves->slots);
    *graves = (struct graves){0};
}

/* The rank's slot, or the empty one that it would get. */
static uint32_t *slot_of(const struct graves *graves, uint32_t rank)
{
    size_t mask = graves->capacity * SLOTS_PER_GRAVE - 1;
    size_t at = (rank * UINT64_C(0x9e3779b97f4a7c15)) >> 32 & mask;

    while (graves->slots[at] &&
           graves->list.items[graves->slots[at] - 1].rank != rank)
        at = (at + 1) & mask;
    return &graves->slots[at];
}

long graves_find(const struct graves *graves, uint32_t rank)
{
    return graves->slots ? (long)*slot_of(graves, rank) - 1 : -1;
}

static void grow(struct graves *graves)
{
    struct death_list *list = &graves->list;
    size_t capacity = graves->capacity ? 2 * graves->capacity : FIRST_CAPACITY;

    list->items = xreallocarray(list->items, capacity, sizeof(*list->items));
    graves->items =
        xreallocarray(graves->items, capacity, sizeof(*graves->items));
    free(graves->slots);
    graves->slots = xcalloc(capacity * SLOTS_PER_GRAVE, sizeof(*graves->slots));
    graves->capacity = capacity;
    for (size_t i = 0; i < list->count; i++)
        *slot_of(graves, list->items[i].rank) = (uint32_t)i + 1;
}

static long add_grave(struct graves *graves, uint32_t rank)
{
    size_t index = graves->list.count;

    if (index == graves->capacity)
        grow(graves);
    graves->list.items[index] = (struct death){.rank = rank};
    graves->items[index] = (struct grave){0};
    *slot_of(graves, rank) = (uint32_t)++graves->list.count;
    return (long)index;
}

static void begin_burial(struct burial *burial)
{
    const Pb__Report *report = burial->report;

    burial->arena = arena_create();
    burial->stack_ranks = arena_alloc(burial->arena, report->n_last_stacks,
                                      sizeof(*burial->stack_ranks));
    for (size_t i = 0; i < report->n_last_stacks; i++) {
        struct rankset ranks = {0};

        rankset_add_text(&ranks, report->last_stacks[i]->ranks);
        burial->stack_ranks[i] = rankset_move(&ranks, burial->arena);
    }
}

static void end_burial(struct burial *burial)
{
    for (size_t i = 0; i < burial->pattern_count; i++)
        release(burial->patterns[i].epitaph);
    arena_destroy(burial->arena);
}

static const Pb__Group *find_stack(const struct burial *burial, uint32_t rank)
{
    for (size_t i = 0; i < burial->report->n_last_stacks; i++) {
        if (rankset_has(&burial->stack_ranks[i], rank))
            return burial->report->last_stacks[i];
    }
    return NULL;
}

static struct epitaph *create_epitaph(const Pb__Death *record,
                                      const Pb__Group *stack)
{
    struct arena *arena = arena_create();
    struct epitaph *epitaph = arena_alloc(arena, 1, sizeof(*epitaph));

    epitaph->arena = arena;
    epitaph->record = codec_copy(arena, &record->base);
    epitaph->stack = stack ? codec_copy(arena, &stack->base) : NULL;
    return epitaph;
}

/* The caller adds its own use. */
static struct epitaph *epitaph_for(struct burial *burial, Pb__Death record)
{
    struct pattern fresh = {.stack = find_stack(burial, record.rank)};

    record.rank = 0;
    record.id = record.age_us = 0;
    fresh.bytes = codec_encode(burial->arena, &record.base, &fresh.size);
    for (size_t i = 0; i < burial->pattern_count; i++) {
        const struct pattern *known = &burial->patterns[i];

        if (known->stack == fresh.stack && known->size == fresh.size &&
            memcmp(known->bytes, fresh.bytes, fresh.size) == 0)
            return known->epitaph;
    }
    fresh.epitaph = create_epitaph(&record, fresh.stack);
    if (burial->pattern_count < MAX_SHARED) {
        fresh.epitaph->uses++;
        burial->patterns[burial->pattern_count++] = fresh;
    }
    return fresh.epitaph;
}

/* The index at which record belongs, or -1 if it is no news. */
static long place_for(struct graves *graves, const Pb__Death *record,
                      uint32_t size)
{
    long index;

    if (record->rank >= size || record->rank > RANKSET_MAX_RANK)
        return -1;
    index = graves_find(graves, record->rank);
    if (index >= 0)
        return graves->items[index].id == record->id ? -1 : index;
    return graves->list.count < GRAVES_MAX ? add_grave(graves, record->rank)
                                           : -1;
}

bool graves_take(struct graves *graves, const char *node,
                 const Pb__Report *report, int64_t now_ms,
                 struct rankset *buried)
{
    struct burial burial = {.report = report};
    bool news = false;

    for (size_t i = 0; i < report->n_deaths; i++) {
        const Pb__Death *record = report->deaths[i];
        long index = place_for(graves, record, report->size);
        struct epitaph *epitaph;

        if (index < 0)
            continue;
        if (!news)
            begin_burial(&burial);
        news = true;
        epitaph = epitaph_for(&burial, *record);
        epitaph->uses++;
        release(graves->items[index].epitaph);
        graves->items[index] = (struct grave){
            .id = record->id, .epitaph = epitaph, .heard_ms = now_ms};
        graves->list.items[index] = (struct death){.record = epitaph->record,
                                                   .stack = epitaph->stack,
                                                   .node = node,
                                                   .rank = record->rank};
        rankset_add(buried, record->rank);
    }
    end_burial(&burial);
    return news;
}
