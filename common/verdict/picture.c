#include "common/verdict/picture.h"

#include <stdlib.h>

#include "common/base/sort.h"
#include "common/hostlist.h"
#include "common/stack/merge.h"
#include "common/verdict/ending.h"
#include "common/verdict/paste.h"
#include "common/verdict/python.h"
#include "common/wire/codec.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_node_name(const void *a, const void *b)
{
    return hostlist_compare(((const struct node_evidence *)a)->node,
                            ((const struct node_evidence *)b)->node);
}

static void read_node(struct picture *picture, size_t node)
{
    const Pb__Report *report = picture->nodes[node].report;
    struct rankset ranks = {0};

    if (report->ranks)
        rankset_add_text(&ranks, report->ranks);
    for (size_t i = 0; i < ranks.range_count; i++)
        picture->node_ranges[picture->node_range_count++] =
            (struct node_range){ranks.ranges[i], (uint32_t)node};
    rankset_clear(&ranks);
    if (!picture->context)
        picture->context = report->context;
    if (node == 0 || report->rung < picture->rung)
        picture->rung = report->rung;
    picture->unsampled |= report->unsampled != 0;
    picture->starting |= report->starting != 0;
    picture->spans_nodes |= node > 0 || report->elsewhere;
}

/* No fewer than all the nodes' lists of ranks hold. */
static size_t count_ranges(const struct evidence *evidence)
{
    size_t count = evidence->node_count;

    for (size_t i = 0; i < evidence->node_count; i++) {
        for (const char *at = evidence->nodes[i].report->ranks; at && *at; at++)
            count += *at == ',';
    }
    return count;
}

static void read_nodes(struct picture *picture, const struct evidence *evidence)
{
    picture->node_count = evidence->node_count;
    picture->nodes = arena_copy(picture->arena, evidence->nodes,
                                picture->node_count * sizeof(*picture->nodes));
    qsort(picture->nodes, picture->node_count, sizeof(*picture->nodes),
          by_node_name);
    picture->node_ranges = arena_alloc(picture->arena, count_ranges(evidence),
                                       sizeof(*picture->node_ranges));
    for (size_t i = 0; i < picture->node_count; i++)
        read_node(picture, i);
    sort_by_key(picture->node_ranges, picture->node_range_count,
                sizeof(*picture->node_ranges));
    if (!picture->context)
        picture->context = codec_new(picture->arena, &pb__context__descriptor);
}

static struct party *parties_of(const struct picture *picture,
                                const struct merge *merge, size_t *count)
{
    Pb__Group **groups = merge_groups(merge, picture->arena, count);
    struct party *parties =
        arena_alloc(picture->arena, *count, sizeof(*parties));

    for (size_t i = 0; i < *count; i++) {
        struct rankset ranks = {0};

        rankset_add_text(&ranks, groups[i]->ranks);
        parties[i].group = groups[i];
        parties[i].count = rankset_count(&ranks);
        parties[i].ranks = rankset_move(&ranks, picture->arena);
    }
    return parties;
}

/* A dead rank's group, without its ranks. */
static Pb__Group group_of_death(const struct death *death, struct arena *arena)
{
    Pb__Group group = PB__GROUP__INIT;

    if (death->stack &&
        (death->role == DEATH_CULPRIT ||
         (death->role == DEATH_BYSTANDER && toll_is_own_fault(death->record))))
        group = *death->stack;
    if (death->role == DEATH_CULPRIT && !group.call &&
        death->record->cause == PB__CAUSE__ABORTED)
        group.call = "MPI_Abort";
    group.state = PB__STATE__GONE;
    group.ending = (char *)ending_label(death, arena);
    return group;
}

/* Whether group_of_death() surely gives both the same. */
static bool ended_alike(const struct death *a, const struct death *b)
{
    const Pb__Death *one = a->record;
    const Pb__Death *other = b->record;

    return !a->stack && !b->stack && a->role == b->role &&
           a->exception == b->exception && one->cause == other->cause &&
           one->signal == other->signal && one->exit_code == other->exit_code;
}

/* Adds the dead by how they ended, and their ranks to dead. Most of a large
 * world ends alike, and goes in as one group. */
static void add_dead(const struct picture *picture, struct merge *merge,
                     struct rankset *dead)
{
    const struct death *deaths = picture->toll.deaths;
    struct rankpile all = {0};

    for (size_t first = 0, end = 0; first < picture->toll.count; first = end) {
        Pb__Group group = group_of_death(&deaths[first], picture->arena);
        struct rankpile pile = {0};
        struct rankset ranks = {0};

        do {
            struct rank_range one = {deaths[end].rank, deaths[end].rank};

            rankpile_add(&pile, &(struct rankset){&one, 1, 1});
        } while (++end < picture->toll.count &&
                 ended_alike(&deaths[first], &deaths[end]));
        rankset_add_pile(&ranks, &pile);
        group.ranks = rankset_text(&ranks, picture->arena);
        merge_add(merge, &group);
        rankpile_add(&all, &ranks);
        rankpile_clear(&pile);
        rankset_clear(&ranks);
    }
    rankset_add_pile(dead, &all);
    rankpile_clear(&all);
}

static void add_but_dead(const struct picture *picture, struct merge *merge,
                         Pb__Group group, const struct rankset *dead)
{
    struct rankset ranks = {0};

    if (dead->range_count > 0 && rankset_add_text(&ranks, group.ranks) == 0) {
        rankset_remove_set(&ranks, dead);
        group.ranks = rankset_text(&ranks, picture->arena);
    }
    merge_add(merge, &group);
    rankset_clear(&ranks);
}

static void merge_nodes(struct picture *picture)
{
    struct merge *groups = merge_create();
    struct merge *threads = merge_create();
    struct python_gaps gaps = python_find_gaps(picture);
    struct rankset dead = {0};

    add_dead(picture, groups, &dead);
    for (size_t i = 0; i < picture->node_count; i++) {
        const Pb__Report *report = picture->nodes[i].report;

        for (size_t j = 0; j < report->n_groups; j++)
            add_but_dead(picture, groups,
                         python_settle(picture, &gaps, report->groups[j]),
                         &dead);
        for (size_t j = 0; j < report->n_threads; j++) {
            Pb__Group thread = python_settle(picture, NULL, report->threads[j]);

            merge_add(threads, &thread);
        }
    }
    picture->parties = parties_of(picture, groups, &picture->party_count);
    picture->threads = parties_of(picture, threads, &picture->thread_count);
    rankset_clear(&dead);
    merge_destroy(groups);
    merge_destroy(threads);
}

struct known_call {
    uint64_t place;
    char *call;
};

static int by_place(const void *a, const void *b)
{
    return COMPARE(((const struct known_call *)a)->place,
                   ((const struct known_call *)b)->place);
}

/* A call without a name, made from the same place as one with a name, is that
 * call: its ranks must not look like dissenters. */
static void add_with_names(const struct picture *picture, struct merge *merge)
{
    struct known_call *known = xcalloc(picture->party_count, sizeof(*known));
    size_t count = 0;

    for (size_t i = 0; i < picture->party_count; i++) {
        const Pb__Group *group = picture->parties[i].group;

        if (group->state == PB__STATE__WAITING && group->call)
            known[count++] =
                (struct known_call){merge_place(group), group->call};
    }
    qsort(known, count, sizeof(*known), by_place);
    for (size_t i = 0; i < picture->party_count; i++) {
        Pb__Group group = *picture->parties[i].group;

        if (group.state == PB__STATE__WAITING && !group.call) {
            struct known_call key = {merge_place(&group), NULL};
            const struct known_call *same =
                bsearch(&key, known, count, sizeof(*known), by_place);

            group.call = same ? same->call : NULL;
        }
        merge_add(merge, &group);
    }
    free(known);
}

/* The ranks that no party has. The caller clears them. */
static struct rankset missing_ranks(const struct picture *picture)
{
    struct side covered = picture_side(picture, ~0U, NULL);
    struct rankset missing = {0};

    if (picture->size > 0 && !picture->paste)
        rankset_add_range(&missing, 0,
                          picture->size > RANKSET_MAX_RANK ? RANKSET_MAX_RANK
                                                           : picture->size - 1);
    rankset_remove_set(&missing, &covered.ranks);
    return missing;
}

static bool lacks_call(const Pb__Group *group)
{
    return !group->call;
}

/* Merges once more, if calls lack names or ranks are missing. */
static void complete(struct picture *picture)
{
    struct rankset missing = missing_ranks(picture);
    Pb__Group unseen = PB__GROUP__INIT;
    struct merge *merge;

    if (missing.range_count > 0 ||
        picture_has(picture, STATE_BIT(WAITING), lacks_call)) {
        merge = merge_create();
        add_with_names(picture, merge);
        unseen.state = PB__STATE__UNSEEN;
        unseen.ranks = rankset_text(&missing, picture->arena);
        merge_add(merge, &unseen);
        picture->parties = parties_of(picture, merge, &picture->party_count);
        merge_destroy(merge);
    }
    rankset_clear(&missing);
}

struct picture *picture_create(const struct evidence *evidence,
                               struct arena *arena)
{
    struct picture *picture = arena_alloc(arena, 1, sizeof(*picture));

    picture->arena = arena;
    picture->sides = arena_alloc(arena, 1, sizeof(*picture->sides));
    picture->size = evidence->size;
    picture->paste = evidence->paste;
    picture->advancing = evidence->advancing;
    picture->toll = toll_take(evidence->deaths, evidence->size, arena);
    picture->ended = evidence->deaths && evidence->deaths->ended;
    read_nodes(picture, evidence);
    merge_nodes(picture);
    complete(picture);
    for (size_t i = 0; i < picture->party_count; i++)
        picture->states |= 1U << picture->parties[i].group->state;
    picture->unseen =
        picture->paste ? picture->paste->unseen
                       : picture_side(picture, STATE_BIT(UNSEEN), NULL).ranks;
    return picture;
}

/* The index of the first node range from low on that ends at or after rank. */
static size_t find_node_range(const struct picture *picture, size_t low,
                              uint32_t rank)
{
    const struct node_range *all = picture->node_ranges;
    size_t leap = 1;

    /* Leaps that grow and then shrink cost little for a near one. */
    for (bool grows = true; leap > 0; leap = grows ? leap * 2 : leap / 2) {
        if (low + leap <= picture->node_range_count &&
            all[low + leap - 1].ranks.last < rank)
            low += leap;
        else
            grows = false;
    }
    return low;
}

const char **picture_nodes(const struct picture *picture,
                           const struct rankset *ranks, size_t *count)
{
    bool *used = xcalloc(picture->node_count, sizeof(*used));
    const char **names = NULL;
    size_t from = 0;

    for (size_t i = 0; i < ranks->range_count; i++) {
        from = find_node_range(picture, from, ranks->ranges[i].first);
        for (size_t j = from;
             j < picture->node_range_count &&
             picture->node_ranges[j].ranks.first <= ranks->ranges[i].last;
             j++)
            used[picture->node_ranges[j].node] = true;
    }
    *count = 0;
    for (size_t i = 0; i < picture->node_count; i++) {
        if (used[i])
            ARENA_APPEND(picture->arena, names, *count, picture->nodes[i].node);
    }
    free(used);
    return names;
}
