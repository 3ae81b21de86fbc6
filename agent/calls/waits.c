#include "agent/calls/waits.h"

#include <sys/param.h>

#include "common/base/hash.h"
#include "common/rankset.h"
#include "common/wire/codec.h"

enum {
    /* The most that each can take, encoded. */
    BARE_BYTES = 80,
    OPERATION_BYTES = 84,
    RANK_BYTES = 9,
    LEAST_BYTES = BARE_BYTES + OPERATION_BYTES + RANK_BYTES,
    /* Alike ranks cost next to nothing, so one may take more than its share. */
    SPARE_SHARE = 16,
};

/* How the ranks of an entry agree on one operation's partner. */
enum likeness {
    SAME_PEER = 1 << 0,
    SAME_OFFSET = 1 << 1,
};

struct entry {
    uint64_t shape;
    Pb__Wait *wait; /* of first_rank */
    uint32_t first_rank;
    struct rankset ranks;
    uint8_t *likeness; /* for each need, and then each that is pending */
};

struct waits {
    struct arena *arena;
    struct entry *entries;
    size_t count;
    size_t ranks_left;
    size_t bytes_left;
    int64_t long_ms;
};

struct waits *waits_create(struct arena *arena, size_t rank_count,
                           int64_t long_ms)
{
    struct waits *waits = arena_alloc(arena, 1, sizeof(*waits));

    *waits = (struct waits){.arena = arena,
                            .ranks_left = rank_count,
                            .bytes_left = WAITS_MAX_BYTES,
                            .long_ms = MAX(long_ms, 1)};
    return waits;
}

static size_t operation_count(const Pb__Wait *wait)
{
    return wait->n_needs + wait->n_pending;
}

static Pb__Operation *operation_at(const Pb__Wait *wait, size_t index)
{
    return index < wait->n_needs ? wait->needs[index]
                                 : wait->pending[index - wait->n_needs];
}

static uint64_t shape_of(const struct waits *waits, const Pb__Wait *wait)
{
    uint64_t spans = wait->held_ms / (uint64_t)waits->long_ms;
    const uint64_t facts[] = {
        spans ? 64 - __builtin_clzll(spans) : 0,
        wait->n_needs,
        wait->needs_any,
        wait->polls,
        wait->more_pending,
        wait->threaded,
    };
    uint64_t hash = hash_bytes(HASH_START, facts, sizeof(facts));

    for (size_t i = 0; i < operation_count(wait); i++)
        hash = operation_hash(hash, operation_at(wait, i));
    return hash_text(hash, wait->call);
}

static uint8_t likeness_with(const struct entry *entry, size_t index,
                             uint32_t rank, const Pb__Wait *wait)
{
    uint32_t theirs = operation_at(entry->wait, index)->peer;
    uint32_t own = operation_at(wait, index)->peer;
    bool shifts = operation_has_partner(operation_at(wait, index)) &&
                  own - rank == theirs - entry->first_rank;

    return entry->likeness[index] &
           ((own == theirs ? SAME_PEER : 0) | (shifts ? SAME_OFFSET : 0));
}

static bool join(struct entry *entry, uint32_t rank, const Pb__Wait *wait)
{
    size_t count = operation_count(wait);

    if (count != operation_count(entry->wait) ||
        rankset_has(&entry->ranks, rank))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!likeness_with(entry, i, rank, wait))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        entry->likeness[i] = likeness_with(entry, i, rank, wait);
    entry->wait->held_ms = MIN(entry->wait->held_ms, wait->held_ms);
    rankset_add(&entry->ranks, rank);
    return true;
}

static bool merge(struct waits *waits, uint32_t rank, const Pb__Wait *wait)
{
    uint64_t shape = shape_of(waits, wait);

    for (size_t i = waits->count; i-- > 0;) {
        if (waits->entries[i].shape == shape &&
            join(&waits->entries[i], rank, wait)) {
            waits->bytes_left -= RANK_BYTES;
            return true;
        }
    }
    return false;
}

/* An offset may take a byte more than a peer, and a length may grow. */
static size_t bytes_of(const Pb__Wait *wait)
{
    return pb__wait__get_packed_size(wait) + operation_count(wait) +
           RANK_BYTES + 8;
}

static void append(struct waits *waits, uint32_t rank, const Pb__Wait *wait)
{
    struct entry entry = {
        .shape = shape_of(waits, wait),
        .wait = codec_copy(waits->arena, &wait->base),
        .first_rank = rank,
        .likeness = arena_alloc(waits->arena, operation_count(wait), 1),
    };

    for (size_t i = 0; i < operation_count(wait); i++)
        entry.likeness[i] = SAME_PEER | SAME_OFFSET;
    rankset_add(&entry.ranks, rank);
    waits->bytes_left -= MIN(bytes_of(wait), waits->bytes_left);
    ARENA_APPEND(waits->arena, waits->entries, waits->count, entry);
}

/* to_come counts the waits for which room is kept, this one included. */
static void add(struct waits *waits, uint32_t rank, Pb__Wait *wait,
                size_t to_come, struct arena *scratch)
{
    size_t spare =
        waits->bytes_left - MIN(waits->bytes_left, to_come * LEAST_BYTES);
    size_t allowed = LEAST_BYTES + spare / MIN(to_come, SPARE_SHARE);
    size_t most = operation_count(wait) + wait->n_recent;

    wait->ranks = "";
    while (!merge(waits, rank, wait)) {
        if (bytes_of(wait) <= allowed || most <= 1) {
            append(waits, rank, wait);
            return;
        }
        most = wait->n_recent ? MAX(operation_count(wait), 1) : most / 2;
        wait->n_recent = 0;
        wait_cut(scratch, wait, most);
    }
}

bool waits_add(struct waits *waits, uint32_t rank, Pb__Wait *const *list,
               size_t count, struct arena *scratch)
{
    waits->ranks_left -= waits->ranks_left > 0;
    if (count * LEAST_BYTES > waits->bytes_left)
        return false;
    for (size_t i = 0; i < count; i++)
        add(waits, rank, list[i], waits->ranks_left + count - i, scratch);
    return true;
}

static void use_offsets(const struct entry *entry)
{
    for (size_t i = 0; i < operation_count(entry->wait); i++) {
        Pb__Operation *operation = operation_at(entry->wait, i);

        if (entry->likeness[i] & SAME_PEER)
            continue;
        operation->has_peer_offset = true;
        operation->peer_offset =
            (int32_t)operation->peer - (int32_t)entry->first_rank;
        operation->has_peer = false;
        operation->peer = 0;
    }
}

void waits_finish(struct waits *waits, Pb__Calls *calls)
{
    for (size_t i = 0; i < waits->count; i++) {
        struct entry *entry = &waits->entries[i];

        use_offsets(entry);
        entry->wait->ranks = rankset_text(&entry->ranks, waits->arena);
        rankset_clear(&entry->ranks);
        ARENA_APPEND(waits->arena, calls->waits, calls->n_waits, entry->wait);
    }
}
