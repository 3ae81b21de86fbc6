#include "common/verdict/waitfor/dispute.h"

#include <stdlib.h>
#include <string.h>

/* How many collectives back a probe remembers. */
#define MEMORY 16

static size_t stem_length(const char *call)
{
    size_t length = strlen(call);

    return length > 2 && strcmp(call + length - 2, "_c") == 0 ? length - 2
                                                              : length;
}

static int compare_calls(const char *a, const char *b)
{
    size_t left = stem_length(a);
    size_t right = stem_length(b);

    if (left != right)
        return left < right ? -1 : 1;
    return strncmp(a, b, left);
}

bool dispute_same_call(const char *a, const char *b)
{
    return compare_calls(a, b) == 0;
}

/* NULL if the turn's ranks have not come so far, or have forgotten. */
static const Pb__Operation *recall(struct records *records,
                                   const Pb__Turn *turn, uint32_t sequence)
{
    if (!records_afford(records, 1 + turn->n_latest))
        return NULL;
    for (size_t i = 0; i < turn->n_latest; i++) {
        if (turn->latest[i]->has_sequence &&
            turn->latest[i]->sequence == sequence)
            return turn->latest[i];
    }
    return NULL;
}

/* The two groups of an intercommunicator name the root in different ways. */
static uint32_t root_of(const struct records *records,
                        const struct communicator *communicator, uint32_t rank,
                        const Pb__Operation *operation)
{
    return communicator->joins_groups ? NO_RANK
                                      : records_peer(records, rank, operation);
}

/* Whether turn departs from agreed, which the first to know something sets. */
static bool departs(struct records *records,
                    const struct communicator *communicator,
                    const Pb__Turn *turn, const Pb__Operation *operation,
                    struct version *agreed)
{
    struct rank_range ends = {0};
    uint32_t root;

    if (!operation->has_peer && operation->has_peer_offset) {
        struct rankset ranks = records_ranks(records, turn->ranks);

        if (ranks.range_count == 0)
            return false;
        ends.first = ranks.ranges[0].first;
        ends.last = ranks.ranges[ranks.range_count - 1].last;
    }
    root = root_of(records, communicator, ends.first, operation);
    if (!agreed->call)
        agreed->call = operation->call;
    if (agreed->root == NO_RANK)
        agreed->root = root;
    return !dispute_same_call(agreed->call, operation->call) ||
           (root != NO_RANK &&
            (root != agreed->root || ends.first != ends.last));
}

bool dispute_exists(struct records *records,
                    const struct communicator *communicator, uint32_t sequence)
{
    struct version agreed = {.root = NO_RANK};

    if (communicator->members.range_count == 0)
        return false;
    for (size_t i = 0; i < communicator->part_count; i++) {
        const Pb__Communicator *part = communicator->parts[i];

        if (!records_afford(records, 1 + part->n_turns))
            return false;
        for (size_t j = 0; j < part->n_turns; j++) {
            const Pb__Operation *operation =
                recall(records, part->turns[j], sequence);

            if (operation && departs(records, communicator, part->turns[j],
                                     operation, &agreed))
                return true;
        }
    }
    return false;
}

struct vote {
    const char *call;
    uint32_t root;
    uint32_t rank;
};

static int by_choice(const struct vote *a, const struct vote *b)
{
    int order = a->call == b->call ? 0 : compare_calls(a->call, b->call);

    return order ? order : (a->root > b->root) - (a->root < b->root);
}

static int by_choice_and_rank(const void *a, const void *b)
{
    const struct vote *left = a;
    const struct vote *right = b;
    int order = by_choice(left, right);

    return order ? order
                 : (left->rank > right->rank) - (left->rank < right->rank);
}

/* votes has room for each rank once. Returns their number. */
static size_t collect(struct records *records, const struct dispute *dispute,
                      struct vote *votes)
{
    const struct communicator *communicator = dispute->communicator;
    size_t count = 0;

    for (size_t i = 0; i < communicator->part_count; i++) {
        for (size_t j = 0; j < communicator->parts[i]->n_turns; j++) {
            const Pb__Turn *turn = communicator->parts[i]->turns[j];
            const Pb__Operation *made =
                recall(records, turn, dispute->sequence);
            struct rankset ranks =
                records_ranks(records, made ? turn->ranks : NULL);

            RANKS_FOREACH (&ranks, rank) {
                if (made && count < records->size)
                    votes[count++] = (struct vote){
                        made->call, root_of(records, communicator, rank, made),
                        rank};
            }
        }
    }
    return count;
}

struct bloc {
    const struct vote *votes;
    size_t count;
};

static int by_size(const void *a, const void *b)
{
    const struct bloc *left = a;
    const struct bloc *right = b;

    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return (left->votes->rank > right->votes->rank) -
           (left->votes->rank < right->votes->rank);
}

static void add_bloc(struct dispute *dispute, const struct bloc *bloc,
                     struct rankpile *dissenters, struct arena *arena)
{
    struct rankset ranks = {0};

    for (size_t i = 0; i < bloc->count; i++)
        rankset_add(&ranks, bloc->votes[i].rank);
    if (dispute->version_count > 0) {
        rankpile_add(dissenters, &ranks);
        dispute->calls_differ |=
            !dispute_same_call(bloc->votes->call, dispute->versions[0].call);
    }
    if (dispute->version_count < DISPUTE_MAX_VERSIONS)
        dispute->versions[dispute->version_count++] = (struct version){
            bloc->votes->call, bloc->votes->root, rankset_move(&ranks, arena)};
    rankset_clear(&ranks);
}

static void count_votes(struct records *records, struct dispute *dispute)
{
    struct arena *arena = records->picture->arena;
    struct vote *votes = xcalloc(records->size, sizeof(*votes));
    size_t count = collect(records, dispute, votes);
    struct bloc *blocs = xcalloc(count, sizeof(*blocs));
    size_t bloc_count = 0;
    struct rankpile pile = {0};
    struct rankset dissenters = {0};

    qsort(votes, count, sizeof(*votes), by_choice_and_rank);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || by_choice(&votes[i - 1], &votes[i]) != 0)
            blocs[bloc_count++].votes = &votes[i];
        blocs[bloc_count - 1].count++;
    }
    qsort(blocs, bloc_count, sizeof(*blocs), by_size);
    for (size_t i = 0; i < bloc_count; i++)
        add_bloc(dispute, &blocs[i], &pile, arena);
    rankset_add_pile(&dissenters, &pile);
    dispute->dissenters = rankset_move(&dissenters, arena);
    dispute->has_majority =
        bloc_count > 1 &&
        blocs[0].count + count >
            blocs[1].count + rankset_count(&dispute->communicator->members);
    rankpile_clear(&pile);
    free(blocs);
    free(votes);
}

struct dispute dispute_find(struct records *records,
                            const struct communicator *communicator,
                            uint32_t sequence)
{
    struct dispute dispute = {0};

    for (uint32_t back = MEMORY; back-- > 0;) {
        if (back >= sequence ||
            !dispute_exists(records, communicator, sequence - back))
            continue;
        dispute.communicator = communicator;
        dispute.sequence = sequence - back;
        count_votes(records, &dispute);
        break;
    }
    return dispute.version_count > 1 ? dispute : (struct dispute){0};
}
