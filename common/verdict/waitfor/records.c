#include "common/verdict/waitfor/records.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/hash.h"
#include "common/base/text.h"

enum {
    MAX_SIZE = 1 << 22,
    MAX_EFFORT = 1 << 29,
    STRAND_EFFORT = 64, /* which bounds their memory */
    MODELS = 256,
};

/* A wait that stands for those like it. */
struct model {
    const Pb__Wait *wait;
    uint8_t *bytes;
    size_t size;
};

bool records_afford(struct records *records, uint64_t steps)
{
    if (records->effort_left >= 0)
        records->effort_left -= (int64_t)steps;
    return records->effort_left >= 0;
}

struct rankset records_ranks(struct records *records, const char *text)
{
    struct rankset ranks = {0};

    if (text && rankset_add_text(&ranks, text) == 0 && ranks.range_count > 0 &&
        (ranks.ranges[ranks.range_count - 1].last >= records->size ||
         !records_afford(records, rankset_count(&ranks))))
        rankset_clear(&ranks);
    return ranks;
}

/* models remembers some waits, by the hash of their bytes. */
static const Pb__Wait *model_for(const struct records *records,
                                 struct model *models, const Pb__Wait *wait)
{
    Pb__Wait bare = *wait;
    struct model made = {.wait = wait};
    struct model *known;

    bare.ranks = "";
    bare.n_recent = 0;
    bare.held_ms = wait->held_ms >= records->premise.held_ms;
    made.bytes = xcalloc(pb__wait__get_packed_size(&bare), 1);
    made.size = pb__wait__pack(&bare, made.bytes);
    known = &models[hash_bytes(HASH_START, made.bytes, made.size) % MODELS];
    if (known->bytes && known->size == made.size &&
        memcmp(known->bytes, made.bytes, made.size) == 0) {
        free(made.bytes);
    } else {
        free(known->bytes);
        *known = made;
    }
    return known->wait;
}

static bool has_buffered_send(const Pb__Wait *wait)
{
    for (size_t i = 0; i < wait->n_recent; i++) {
        if (wait->recent[i]->verb == PB__VERB__SEND &&
            strcasestr(wait->recent[i]->call, "bsend"))
            return true;
    }
    return false;
}

static void add_strand(struct records *records, const struct rankset *ranks,
                       struct strand pattern)
{
    const struct strand *strand = NULL;

    RANKS_FOREACH (ranks, rank) {
        pattern.next = records->strands[rank];
        if (!strand || strand->next != pattern.next)
            strand =
                arena_copy(records->picture->arena, &pattern, sizeof(pattern));
        records->strands[rank] = strand;
    }
}

/* A node speaks only for its own ranks. */
static void read_wait(struct records *records, struct model *models,
                      const Pb__Wait *wait, const struct rankset *own)
{
    struct rankset ranks = records_ranks(records, wait->ranks);
    uint64_t count = rankset_count(&ranks);

    if (ranks.range_count > 0 &&
        records_afford(records, count * (STRAND_EFFORT + wait->n_needs +
                                         wait->n_pending + wait->n_recent))) {
        struct strand strand = {
            .wait = count > 1 ? model_for(records, models, wait) : wait,
            .recent = wait->recent,
            .recent_count = wait->n_recent,
            .lowest = ranks.ranges[0].first,
            .buffered = has_buffered_send(wait),
        };

        if (!rankset_equal(&ranks, own))
            rankset_keep_set(&ranks, own);
        add_strand(records, &ranks, strand);
    }
    rankset_clear(&ranks);
}

static int by_id(const void *a, const void *b)
{
    uint64_t left = (*(const Pb__Communicator *const *)a)->id;
    uint64_t right = (*(const Pb__Communicator *const *)b)->id;

    return (left > right) - (left < right);
}

/* Nodes that disagree about the members leave them unknown. */
static struct communicator fold(struct records *records,
                                const Pb__Communicator **parts, size_t most)
{
    struct communicator whole = {
        .id = parts[0]->id, .name = parts[0]->name, .parts = parts};
    struct rankset members;
    bool agreed = true;

    for (; whole.part_count < most && parts[whole.part_count]->id == whole.id;
         whole.part_count++) {
        agreed &=
            text_equal(parts[whole.part_count]->members, parts[0]->members);
        whole.joins_groups |= parts[whole.part_count]->first_group != NULL;
    }
    members = records_ranks(records, agreed ? parts[0]->members : NULL);
    whole.members = rankset_move(&members, records->picture->arena);
    return whole;
}

static void read_calls(struct records *records)
{
    const struct picture *picture = records->picture;
    const Pb__Communicator **parts = NULL;
    struct model models[MODELS] = {0};
    size_t count = 0;

    for (size_t i = 0; i < picture->node_count; i++) {
        const Pb__Report *report = picture->nodes[i].report;
        const Pb__Calls *calls = report->calls;
        struct rankset own;

        if (!calls)
            continue;
        own = records_ranks(records, report->ranks);
        RANKS_FOREACH (&own, rank)
            records->abridged[rank] = calls->more_communicators;
        for (size_t j = 0; j < calls->n_waits; j++)
            read_wait(records, models, calls->waits[j], &own);
        rankset_clear(&own);
        for (size_t j = 0; j < calls->n_communicators; j++)
            ARENA_APPEND(picture->arena, parts, count, calls->communicators[j]);
    }
    for (size_t i = 0; i < MODELS; i++)
        free(models[i].bytes);
    if (parts)
        qsort(parts, count, sizeof(const Pb__Communicator *), by_id);
    for (size_t i = 0; i < count;) {
        struct communicator whole = fold(records, parts + i, count - i);

        ARENA_APPEND(picture->arena, records->communicators,
                     records->communicator_count, whole);
        i += whole.part_count;
    }
}

/* The stack has the last word: a rank can be inside a call by the probe's
 * account, and yet be in a callback or a signal handler. */
static bool is_held(const struct premise *premise, const Pb__Wait *wait,
                    const Pb__Group *group)
{
    bool naps =
        wait->polls && group->state == PB__STATE__SLEEPING && !group->locked;

    if (!wait->call || group->working || wait->held_ms < premise->held_ms ||
        (premise->strict && (wait->polls || wait->threaded)))
        return false;
    return naps || (STATES_WAITING >> group->state & 1);
}

static enum posture posture_of(const struct records *records, uint32_t rank,
                               const Pb__Group *group)
{
    bool stack_waits = (STATES_WAITING >> group->state & 1) && !group->working;
    enum posture posture = POSTURE_UNKNOWN;

    if (group->state == PB__STATE__GONE)
        return POSTURE_GONE;
    if (group->state == PB__STATE__UNSEEN || !records->strands[rank])
        return POSTURE_UNKNOWN;
    if (group->state == PB__STATE__STOPPED)
        return POSTURE_STOPPED;
    STRANDS_FOREACH (records, rank, strand) {
        if (!is_held(&records->premise, strand->wait, group))
            return stack_waits && !records->premise.strict ? POSTURE_OPAQUE
                                                           : POSTURE_ACTIVE;
        if (posture != POSTURE_WAITING)
            posture = text_equal(strand->wait->call, "MPI_Finalize")
                          ? POSTURE_FINALIZING
                          : POSTURE_WAITING;
    }
    return posture;
}

static void read_postures(struct records *records)
{
    for (size_t i = 0; i < records->picture->party_count; i++) {
        const struct party *party = &records->picture->parties[i];

        if (!records_afford(records, party->count))
            return;
        for (size_t j = 0; j < party->ranks.range_count; j++) {
            const struct rank_range *range = &party->ranks.ranges[j];

            for (uint32_t rank = range->first;
                 rank <= range->last && rank < records->size; rank++)
                records->postures[rank] =
                    posture_of(records, rank, party->group);
        }
    }
}

static bool has_waits(const struct picture *picture)
{
    for (size_t i = 0; i < picture->node_count; i++) {
        const Pb__Calls *calls = picture->nodes[i].report->calls;

        if (calls && calls->n_waits > 0)
            return true;
    }
    return false;
}

struct records *records_read(const struct picture *picture,
                             struct premise premise)
{
    struct records *records;

    if (picture->size > MAX_SIZE || !has_waits(picture))
        return NULL;
    records = arena_alloc(picture->arena, 1, sizeof(*records));
    *records = (struct records){
        .picture = picture,
        .premise = premise,
        .size = picture->size,
        .postures = arena_alloc(picture->arena, picture->size, 1),
        .abridged = arena_alloc(picture->arena, picture->size, sizeof(bool)),
        .strands = arena_alloc(picture->arena, picture->size,
                               sizeof(const struct strand *)),
        .effort_left = MAX_EFFORT,
    };
    read_calls(records);
    read_postures(records);
    return records;
}

static int has_id(const void *id, const void *communicator)
{
    uint64_t left = *(const uint64_t *)id;
    uint64_t right = ((const struct communicator *)communicator)->id;

    return (left > right) - (left < right);
}

const struct communicator *records_communicator(const struct records *records,
                                                const Pb__Operation *operation)
{
    if (!operation->has_communicator || !records->communicators)
        return NULL;
    return bsearch(&operation->communicator, records->communicators,
                   records->communicator_count, sizeof(struct communicator),
                   has_id);
}

uint32_t records_peer(const struct records *records, uint32_t rank,
                      const Pb__Operation *operation)
{
    int64_t peer = -1;

    if (operation->has_peer)
        peer = operation->peer;
    else if (operation->has_peer_offset)
        peer = (int64_t)rank + operation->peer_offset;
    return peer >= 0 && peer < records->size ? (uint32_t)peer : NO_RANK;
}

bool records_takes_any_source(const Pb__Operation *operation)
{
    return operation->verb == PB__VERB__RECEIVE && !operation->has_peer &&
           !operation->has_peer_offset;
}

const Pb__Operation *records_operation(const Pb__Wait *wait, size_t index)
{
    if (index < wait->n_needs)
        return wait->needs[index];
    index -= wait->n_needs;
    return index < wait->n_pending ? wait->pending[index] : NULL;
}
