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
        rankset_clear(&ranks);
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

/* Ranks that made one call with one root. */
struct vote {
    struct version version;
    uint32_t count;
};

struct poll {
    struct records *records;
    const struct communicator *communicator;
    struct vote *votes;
    size_t vote_count;
    uint64_t rank_count;
};

static int by_choice(const void *a, const void *b)
{
    const struct version *left = &((const struct vote *)a)->version;
    const struct version *right = &((const struct vote *)b)->version;
    int order = compare_calls(left->call, right->call);

    return order ? order
                 : (left->root > right->root) - (left->root < right->root);
}

/* Empties ranks. Each rank of the world can vote once. */
static void cast(struct poll *poll, const Pb__Operation *made,
                 struct rankset *ranks)
{
    struct arena *arena = poll->records->picture->arena;
    struct vote vote = {.count = rankset_count(ranks)};

    if (vote.count > 0 &&
        poll->rank_count + vote.count <= poll->records->size) {
        vote.version.call = made->call;
        vote.version.root = root_of(poll->records, poll->communicator,
                                    ranks->ranges[0].first, made);
        vote.version.ranks = rankset_move(ranks, arena);
        poll->rank_count += vote.count;
        ARENA_APPEND(arena, poll->votes, poll->vote_count, vote);
    }
    rankset_clear(ranks);
}

static void collect(struct poll *poll, const Pb__Turn *turn, uint32_t sequence)
{
    const Pb__Operation *made = recall(poll->records, turn, sequence);
    struct rankset ranks;

    if (!made)
        return;
    ranks = records_ranks(poll->records, turn->ranks);
    if (made->has_peer || !made->has_peer_offset)
        cast(poll, made, &ranks);
    /* Else each rank names a root of its own. */
    RANKS_FOREACH (&ranks, rank) {
        struct rankset one = {0};

        rankset_add(&one, rank);
        cast(poll, made, &one);
    }
    rankset_clear(&ranks);
}

/* Leaves one vote for each choice. */
static void join_votes(struct poll *poll)
{
    struct arena *arena = poll->records->picture->arena;
    size_t kept = 0;

    qsort(poll->votes, poll->vote_count, sizeof(*poll->votes), by_choice);
    for (size_t i = 0, end = 0; i < poll->vote_count; i = end) {
        struct vote joined = poll->votes[i];
        struct rankpile pile = {0};
        struct rankset ranks = {0};

        while (end < poll->vote_count &&
               by_choice(&joined, &poll->votes[end]) == 0)
            rankpile_add(&pile, &poll->votes[end++].version.ranks);
        rankset_add_pile(&ranks, &pile);
        rankpile_clear(&pile);
        joined.count = rankset_count(&ranks);
        joined.version.ranks = rankset_move(&ranks, arena);
        poll->votes[kept++] = joined;
    }
    poll->vote_count = kept;
}

static int by_size(const void *a, const void *b)
{
    const struct vote *left = a;
    const struct vote *right = b;
    uint32_t ours = left->version.ranks.ranges[0].first;
    uint32_t theirs = right->version.ranks.ranges[0].first;

    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return (ours > theirs) - (ours < theirs);
}

static void announce(const struct poll *poll, struct dispute *dispute)
{
    const struct vote *votes = poll->votes;
    struct rankpile pile = {0};
    struct rankset dissenters = {0};

    for (size_t i = 0; i < poll->vote_count; i++) {
        if (i < DISPUTE_MAX_VERSIONS)
            dispute->versions[dispute->version_count++] = votes[i].version;
        if (i > 0)
            rankpile_add(&pile, &votes[i].version.ranks);
        dispute->calls_differ |=
            !dispute_same_call(votes[i].version.call, votes[0].version.call);
    }
    rankset_add_pile(&dissenters, &pile);
    rankpile_clear(&pile);
    dispute->dissenters =
        rankset_move(&dissenters, poll->records->picture->arena);
    dispute->has_majority =
        poll->vote_count > 1 &&
        votes[0].count + poll->rank_count >
            (uint64_t)votes[1].count +
                rankset_count(&dispute->communicator->members);
}

static void count_votes(struct records *records, struct dispute *dispute)
{
    const struct communicator *communicator = dispute->communicator;
    struct poll poll = {.records = records, .communicator = communicator};

    for (size_t i = 0; i < communicator->part_count; i++) {
        for (size_t j = 0; j < communicator->parts[i]->n_turns; j++)
            collect(&poll, communicator->parts[i]->turns[j], dispute->sequence);
    }
    if (!poll.votes)
        return;
    join_votes(&poll);
    qsort(poll.votes, poll.vote_count, sizeof(*poll.votes), by_size);
    announce(&poll, dispute);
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
