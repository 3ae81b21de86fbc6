#include "common/stack/merge.h"

#include <stdlib.h>
#include <uthash.h>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/rankset.h"
#include "common/wire/codec.h"

struct entry {
    uint64_t key;
    struct rankpile ranks;
    struct rankpile locked;
    uint32_t lowest;
    char *transport; /* of any member, for when the chosen one has none */
    /* The member that stands for all, encoded. */
    uint8_t *member;
    size_t member_bytes;
    int member_worth;
    uint32_t member_rank;
    UT_hash_handle hh;
};

struct merge {
    struct entry *entries;
};

struct merge *merge_create(void)
{
    return xcalloc(1, sizeof(struct merge));
}

void merge_destroy(struct merge *merge)
{
    struct entry *entry;

    if (!merge)
        return;
    entry = merge->entries;
    HASH_CLEAR(hh, merge->entries);
    while (entry) {
        struct entry *next = entry->hh.next;

        rankpile_clear(&entry->ranks);
        rankpile_clear(&entry->locked);
        free(entry->transport);
        free(entry->member);
        free(entry);
        entry = next;
    }
    free(merge);
}

bool merge_in_call(const Pb__Group *group)
{
    return group->call || group->state == PB__STATE__WAITING ||
           group->state == PB__STATE__POLLING;
}

bool merge_in_handler(const Pb__Group *group)
{
    for (size_t i = 0; i < group->n_frames; i++) {
        if (group->frames[i]->signal && !group->frames[i]->guessed)
            return true;
    }
    return false;
}

bool merge_frame_counts(const Pb__Frame *frame)
{
    return frame->layer == PB__LAYER__APPLICATION && !frame->guessed;
}

/* Whether a sample catches such a rank at a chance instruction. */
static bool moves(const Pb__Group *group)
{
    return group->state == PB__STATE__COMPUTING ||
           group->state == PB__STATE__POLLING ||
           (group->state == PB__STATE__STOPPED && !group->call);
}

uint64_t merge_place(const Pb__Group *group)
{
    uint64_t hash = HASH_START;
    bool by_chance = moves(group);

    for (size_t i = 0; i < group->n_frames; i++) {
        const Pb__Frame *frame = group->frames[i];

        if (!merge_frame_counts(frame))
            continue;
        hash =
            hash_text(hash, frame->function ? frame->function : frame->module);
        if (by_chance)
            by_chance = false;
        else if (frame->file && frame->line)
            hash = hash_number(hash_text(hash, frame->file), frame->line);
        else
            hash = hash_number(hash_text(hash, frame->module), frame->offset);
    }
    return hash;
}

static uint64_t key_of(const Pb__Group *group)
{
    uint64_t key = hash_number(merge_place(group), group->state);

    if (group->state != PB__STATE__POLLING)
        key = hash_text(key, group->call);
    for (size_t i = 0; i < group->n_script; i++) {
        const Pb__Frame *frame = group->script[i];

        key = hash_text(hash_text(key, frame->function), frame->file);
        key = hash_number(key, frame->line);
    }
    key = hash_text(key, group->ending);
    key = hash_number(key, group->working != 0);
    return hash_number(key, group->locked && !merge_in_call(group));
}

static int worth_of(const Pb__Group *group)
{
    return (group->locked ? 4 : 0) + (group->transport ? 2 : 0) +
           (group->call ? 1 : 0);
}

/* The lowest rank wins a tie, so that the order of adding does not matter. */
static void offer_member(struct entry *entry, const Pb__Group *group,
                         uint32_t rank)
{
    int worth = worth_of(group);

    if (entry->member &&
        (worth < entry->member_worth ||
         (worth == entry->member_worth && rank >= entry->member_rank)))
        return;
    free(entry->member);
    entry->member = xcalloc(pb__group__get_packed_size(group), 1);
    entry->member_bytes = pb__group__pack(group, entry->member);
    entry->member_worth = worth;
    entry->member_rank = rank;
}

static struct entry *entry_for(struct merge *merge, uint64_t key)
{
    struct entry *entry;

    HASH_FIND(hh, merge->entries, &key, sizeof(key), entry);
    if (!entry) {
        entry = xcalloc(1, sizeof(*entry));
        entry->key = key;
        entry->lowest = UINT32_MAX;
        HASH_ADD(hh, merge->entries, key, sizeof(key), entry);
    }
    return entry;
}

static void add_locked(struct entry *entry, const Pb__Group *group,
                       const struct rankset *ranks)
{
    struct rankset some = {0};

    if (group->locked_ranks)
        rankset_add_text(&some, group->locked_ranks);
    rankpile_add(&entry->locked, some.range_count ? &some : ranks);
    rankset_clear(&some);
}

/* Piles up ranks with several such threads a second time. */
static void add_repeated(struct entry *entry, const Pb__Group *group,
                         const struct rankset *ranks)
{
    struct rankset repeated = {0};

    rankset_add_text(&repeated, group->repeated_ranks);
    rankset_keep_set(&repeated, ranks);
    rankpile_add(&entry->ranks, &repeated);
    rankset_clear(&repeated);
}

void merge_add(struct merge *merge, const Pb__Group *group)
{
    struct rankset ranks = {0};
    struct entry *entry;

    if (!group->ranks || rankset_add_text(&ranks, group->ranks) < 0 ||
        ranks.range_count == 0)
        return;
    entry = entry_for(merge, key_of(group));
    rankpile_add(&entry->ranks, &ranks);
    if (group->repeated_ranks)
        add_repeated(entry, group, &ranks);
    if (group->locked)
        add_locked(entry, group, &ranks);
    if (ranks.ranges[0].first < entry->lowest)
        entry->lowest = ranks.ranges[0].first;
    if (!entry->transport)
        entry->transport = xstrdup(group->transport);
    offer_member(entry, group, ranks.ranges[0].first);
    rankset_clear(&ranks);
}

static Pb__Group *group_of(struct entry *entry, struct arena *arena)
{
    Pb__Group *group = xcheck(codec_decode(arena, &pb__group__descriptor,
                                           entry->member, entry->member_bytes));
    struct rankset ranks = {0};
    struct rankset locked = {0};
    struct rankset repeated = {0};

    rankset_add_pile(&ranks, &entry->ranks);
    rankset_add_pile(&locked, &entry->locked);
    rankset_add_repeats(&repeated, &entry->ranks);
    group->ranks = rankset_text(&ranks, arena);
    group->repeated_ranks =
        repeated.range_count ? rankset_text(&repeated, arena) : NULL;
    group->locked_ranks = group->locked && !rankset_equal(&locked, &ranks)
                              ? rankset_text(&locked, arena)
                              : NULL;
    if (!group->transport)
        group->transport = text_scrub(arena_strdup(arena, entry->transport));
    rankset_clear(&ranks);
    rankset_clear(&locked);
    rankset_clear(&repeated);
    return group;
}

static int by_lowest_rank(const void *a, const void *b)
{
    const struct entry *left = *(struct entry *const *)a;
    const struct entry *right = *(struct entry *const *)b;

    if (left->lowest != right->lowest)
        return left->lowest < right->lowest ? -1 : 1;
    return (left->key > right->key) - (left->key < right->key);
}

Pb__Group **merge_groups(const struct merge *merge, struct arena *arena,
                         size_t *count)
{
    size_t total = HASH_COUNT(merge->entries);
    struct entry **entries = xcalloc(total, sizeof(struct entry *));
    Pb__Group **groups = arena_alloc(arena, total, sizeof(Pb__Group *));
    size_t used = 0;

    for (struct entry *entry = merge->entries; entry; entry = entry->hh.next)
        entries[used++] = entry;
    qsort(entries, used, sizeof(struct entry *), by_lowest_rank);
    for (size_t i = 0; i < used; i++)
        groups[i] = group_of(entries[i], arena);
    free(entries);
    *count = used;
    return groups;
}
