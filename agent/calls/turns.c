#include "agent/calls/turns.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <uthash.h>

#include "common/base/hash.h"
#include "common/rankset.h"
#include "common/wire/codec.h"

enum {
    /* The most that each can take, encoded. */
    BARE_BYTES = 32 + BOARD_COMMUNICATOR_NAME,
    TURN_BYTES = 16,
    RANK_BYTES = 9,
    /* Strided members are listed one by one. Both bound the work of that. */
    MAX_RANGES = 1 << 15,
    MAX_ALL_RANGES = 1 << 20,
};

struct turn {
    uint64_t key;
    Pb__Turn *turn;
    struct rankset ranks;
};

struct entry {
    Pb__Communicator *communicator;
    uint64_t membership;
    struct turn *turns;
    size_t turn_count;
    bool dropped; /* a member's turn did not fit */
    UT_hash_handle hh;
};

struct turns {
    struct arena *arena;
    struct entry *entries; /* a hash table by id */
    size_t bytes_left;
    size_t ranges_left;
    bool more;
};

struct turns *turns_create(struct arena *arena)
{
    struct turns *turns = arena_alloc(arena, 1, sizeof(*turns));

    turns->arena = arena;
    turns->bytes_left = TURNS_MAX_BYTES;
    turns->ranges_left = MAX_ALL_RANGES;
    return turns;
}

static bool spend(struct turns *turns, size_t bytes)
{
    if (bytes > turns->bytes_left)
        return false;
    turns->bytes_left -= bytes;
    return true;
}

/* The second half of the room is kept for turns alone. */
static bool spend_on_detail(struct turns *turns, size_t bytes)
{
    return turns->bytes_left >= TURNS_MAX_BYTES / 2 + bytes &&
           spend(turns, bytes);
}

static void pile_run(struct rankpile *pile, const struct board_run *run)
{
    int64_t last = run->first + (int64_t)run->stride * (run->count - 1);
    uint32_t step = (uint32_t)llabs(run->stride);
    uint32_t low = (uint32_t)MIN(run->first, last);
    struct rank_range range = {low, (uint32_t)MAX(run->first, last)};
    struct rankset one = {.ranges = &range, .range_count = 1};

    if (step <= 1)
        rankpile_add(pile, &one);
    for (uint32_t i = 0; step > 1 && i < run->count; i++) {
        range.first = range.last = low + i * step;
        rankpile_add(pile, &one);
    }
}

/* Returns whether all of the group's members are known and were added. */
static bool read_group(struct turns *turns, const struct board *board,
                       const struct board_group *group, struct rankset *ranks)
{
    const struct board_run *runs = &board->runs[group->first_run];
    struct rankpile pile = {0};
    size_t ranges = 0;

    for (size_t i = 0; i < group->run_count; i++) {
        if (runs[i].first < 0)
            return false;
        ranges +=
            runs[i].stride == 1 || runs[i].stride == -1 ? 1 : runs[i].count;
    }
    if (ranges == 0 || ranges > MIN(turns->ranges_left, MAX_RANGES))
        return false;
    turns->ranges_left -= ranges;
    for (size_t i = 0; i < group->run_count; i++) {
        if (runs[i].count > 0)
            pile_run(&pile, &runs[i]);
    }
    rankset_add_pile(ranks, &pile);
    rankpile_clear(&pile);
    return ranks->range_count > 0;
}

static char *afford(struct turns *turns, const struct rankset *ranks)
{
    struct arena *scratch = arena_create();
    char *text = rankset_text(ranks, scratch);

    text = spend_on_detail(turns, strlen(text))
               ? arena_strdup(turns->arena, text)
               : NULL;
    arena_destroy(scratch);
    return text;
}

static void set_members(struct turns *turns, const struct board *board,
                        const struct board_communicator *from,
                        Pb__Communicator *to)
{
    bool joins_two = from->remote.run_count > 0;
    struct rankset own = {0};
    struct rankset others = {0};

    if (read_group(turns, board, &from->members, &own) &&
        (!joins_two || read_group(turns, board, &from->remote, &others))) {
        /* Both sides must name the same group as the first. */
        if (joins_two)
            to->first_group = afford(
                turns,
                own.ranges[0].first < others.ranges[0].first ? &own : &others);
        rankset_add_set(&own, &others);
        if (!joins_two || to->first_group)
            to->members = afford(turns, &own);
    }
    rankset_clear(&own);
    rankset_clear(&others);
}

static uint64_t hash_group(const struct board *board,
                           const struct board_group *group)
{
    return hash_bytes(HASH_START, &board->runs[group->first_run],
                      group->run_count * sizeof(*board->runs));
}

static struct entry *entry_for(struct turns *turns, const struct board *board,
                               const struct board_communicator *from)
{
    uint64_t membership =
        hash_group(board, &from->members) + hash_group(board, &from->remote);
    Pb__Communicator *communicator;
    struct entry *entry;

    HASH_FIND(hh, turns->entries, &from->id, sizeof(from->id), entry);
    if (entry && entry->membership != membership)
        entry->communicator->members = NULL;
    if (entry || !spend(turns, BARE_BYTES))
        return entry;
    communicator = codec_new(turns->arena, &pb__communicator__descriptor);
    communicator->id = from->id;
    communicator->name = arena_strdup(turns->arena, from->name);
    set_members(turns, board, from, communicator);
    entry = arena_alloc(turns->arena, 1, sizeof(*entry));
    entry->communicator = communicator;
    entry->membership = membership;
    HASH_ADD_KEYPTR(hh, turns->entries, &communicator->id, sizeof(uint64_t),
                    entry);
    return entry;
}

static Pb__Turn *read_turn(struct arena *arena, const struct board *board,
                           uint16_t index)
{
    const struct board_communicator *from = &board->communicators[index];
    Pb__Turn *turn = codec_new(arena, &pb__turn__descriptor);

    turn->ranks = "";
    turn->entered = from->entered;
    /* The oldest may have been overwritten by one that is being entered. */
    for (uint32_t age = 0; age < MIN(from->entered, BOARD_COLLECTIVES - 1);
         age++) {
        uint32_t sequence = from->entered - age;
        const struct board_collective *latest =
            &from->latest[sequence % BOARD_COLLECTIVES];
        Pb__Operation *operation = operation_of(
            arena, board,
            &(struct board_operation){latest->call, index, latest->root,
                                      BOARD_NONE, sequence});

        if (!operation || operation->verb != PB__VERB__COLLECTIVE)
            break;
        ARENA_APPEND(arena, turn->latest, turn->n_latest, operation);
    }
    return turn;
}

/* Returns whether there was room. */
static bool add_turn(struct turns *turns, struct entry *entry, uint32_t rank,
                     Pb__Turn *turn)
{
    struct turn fresh = {.key = hash_number(HASH_START, turn->entered)};

    if (!spend(turns, RANK_BYTES))
        return false;
    for (size_t i = 0; i < turn->n_latest; i++)
        fresh.key = operation_hash(fresh.key, turn->latest[i]);
    for (size_t i = entry->turn_count; i-- > 0;) {
        if (entry->turns[i].key == fresh.key) {
            rankset_add(&entry->turns[i].ranks, rank);
            return true;
        }
    }
    if (!spend(turns, TURN_BYTES))
        return false;
    if (!spend_on_detail(turns, pb__turn__get_packed_size(turn)))
        turn->n_latest = 0;
    fresh.turn = codec_copy(turns->arena, &turn->base);
    rankset_add(&fresh.ranks, rank);
    ARENA_APPEND(turns->arena, entry->turns, entry->turn_count, fresh);
    return true;
}

static bool matters(const struct board *board,
                    const struct board_communicator *communicator,
                    Pb__Wait *const *waits, size_t wait_count)
{
    if (!communicator->id)
        return false;
    if (communicator->members.run_count != 1 ||
        communicator->remote.run_count > 0 ||
        board->runs[communicator->members.first_run].count > 1)
        return true;
    for (size_t w = 0; w < wait_count; w++) {
        for (size_t i = 0; i < waits[w]->n_needs; i++) {
            if (waits[w]->needs[i]->communicator == communicator->id)
                return true;
        }
    }
    return false;
}

void turns_add(struct turns *turns, uint32_t rank, const struct board *board,
               Pb__Wait *const *waits, size_t wait_count)
{
    struct arena *scratch = arena_create();

    for (uint32_t i = 0; i < board->communicator_count; i++) {
        struct entry *entry;

        if (!matters(board, &board->communicators[i], waits, wait_count))
            continue;
        entry = entry_for(turns, board, &board->communicators[i]);
        if (entry && !entry->dropped)
            entry->dropped = !add_turn(turns, entry, rank,
                                       read_turn(scratch, board, (uint16_t)i));
        turns->more |= !entry || entry->dropped;
    }
    arena_destroy(scratch);
}

void turns_finish(struct turns *turns, Pb__Calls *calls)
{
    for (struct entry *entry = turns->entries; entry; entry = entry->hh.next) {
        Pb__Communicator *communicator = entry->communicator;

        for (size_t i = 0; i < entry->turn_count; i++) {
            struct turn *turn = &entry->turns[i];

            turn->turn->ranks = rankset_text(&turn->ranks, turns->arena);
            rankset_clear(&turn->ranks);
            ARENA_APPEND(turns->arena, communicator->turns,
                         communicator->n_turns, turn->turn);
        }
        if (!entry->dropped)
            ARENA_APPEND(turns->arena, calls->communicators,
                         calls->n_communicators, communicator);
    }
    calls->has_more_communicators = calls->more_communicators = turns->more;
    HASH_CLEAR(hh, turns->entries);
}
