#include "common/verdict/waitfor/meetings.h"

#include <stdlib.h>
#include <string.h>

#include "common/verdict/waitfor/dispute.h"

#define SEEN_WAITS 251 /* a prime, since addresses are aligned */

/* The v and w forms need not wait for members that contribute nothing. */
static bool synchronizes(const char *call)
{
    static const char *const calls[] = {
        "MPI_Barrier",    "MPI_Ibarrier",   "MPI_Allreduce", "MPI_Iallreduce",
        "MPI_Allgather",  "MPI_Iallgather", "MPI_Alltoall",  "MPI_Ialltoall",
        "MPI_Comm_split", "MPI_Comm_dup",
    };

    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (dispute_same_call(call, calls[i]))
            return true;
    }
    return false;
}

static int by_place(const void *a, const void *b)
{
    const struct meeting *left = a;
    const struct meeting *right = b;

    if (left->communicator != right->communicator)
        return left->communicator < right->communicator ? -1 : 1;
    return (left->sequence > right->sequence) -
           (left->sequence < right->sequence);
}

static struct meeting place_of(const struct records *records,
                               const Pb__Operation *operation)
{
    struct meeting meeting = {.sequence = operation->sequence,
                              .call = operation->call};

    if (operation->verb == PB__VERB__COLLECTIVE && operation->has_sequence)
        meeting.communicator = records_communicator(records, operation);
    return meeting;
}

static void gather_wait(struct meetings *meetings, struct records *records,
                        const Pb__Wait *wait)
{
    for (size_t i = 0; i < wait->n_needs; i++) {
        struct meeting meeting = place_of(records, wait->needs[i]);

        if (!meeting.communicator || !records_afford(records, 256))
            continue;
        meeting.synchronizes =
            synchronizes(meeting.call) && !meeting.communicator->joins_groups;
        ARENA_APPEND(records->picture->arena, meetings->list, meetings->count,
                     meeting);
    }
}

struct meetings meetings_gather(struct records *records, uint32_t first_vertex)
{
    struct meetings meetings = {.first_vertex = first_vertex};
    const Pb__Wait *seen[SEEN_WAITS] = {0};
    size_t kept = 0;

    for (uint32_t rank = 0; rank < records->size; rank++) {
        if (records->postures[rank] != POSTURE_WAITING)
            continue;
        STRANDS_FOREACH (records, rank, strand) {
            const Pb__Wait **slot = &seen[(uintptr_t)strand->wait % SEEN_WAITS];

            if (strand->wait != *slot)
                gather_wait(&meetings, records, strand->wait);
            *slot = strand->wait;
        }
    }
    if (!meetings.list)
        return meetings;
    qsort(meetings.list, meetings.count, sizeof(struct meeting), by_place);
    for (size_t i = 1; i < meetings.count; i++) {
        if (by_place(&meetings.list[kept], &meetings.list[i]) == 0)
            meetings.list[kept].synchronizes &= meetings.list[i].synchronizes;
        else
            meetings.list[++kept] = meetings.list[i];
    }
    meetings.count = kept + 1;
    return meetings;
}

struct meeting *meetings_find(const struct meetings *meetings,
                              const struct records *records,
                              const Pb__Operation *operation)
{
    struct meeting key = place_of(records, operation);

    if (!key.communicator || !meetings->list)
        return NULL;
    return bsearch(&key, meetings->list, meetings->count, sizeof(key),
                   by_place);
}

uint32_t meetings_vertex(const struct meetings *meetings,
                         const struct meeting *meeting)
{
    return meetings->first_vertex + (uint32_t)(meeting - meetings->list);
}

struct linker {
    struct meetings *meetings;
    struct records *records;
    struct graph *graph;
    /* The meetings of one communicator. */
    struct meeting *first;
    struct meeting *end;
    const struct communicator **counted_in; /* by rank */
};

static void hold_up(struct linker *linker, struct meeting *meeting, uint32_t to,
                    enum bond bond)
{
    meeting->awaits = true;
    graph_link(linker->graph,
               (struct edge){.from = meetings_vertex(linker->meetings, meeting),
                             .to = to,
                             .bond = bond});
}

static struct meeting *first_after(const struct linker *linker,
                                   uint32_t entered)
{
    struct meeting *low = linker->first;
    struct meeting *high = linker->end;

    while (low < high) {
        struct meeting *middle = low + (high - low) / 2;

        if (middle->sequence <= entered)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void link_turn(struct linker *linker, const Pb__Turn *turn)
{
    const struct communicator *communicator = linker->first->communicator;
    struct rankset ranks = records_ranks(linker->records, turn->ranks);
    struct meeting *missed = first_after(linker, turn->entered);

    RANKS_FOREACH (&ranks, rank) {
        linker->counted_in[rank] = communicator;
        if (missed < linker->end)
            hold_up(linker, missed, rank, BOND_SURE);
    }
    rankset_clear(&ranks);
}

/* A member without a count has freed the communicator, has no probe, or is on a
 * node that had no room for it. Returns whether its part is unknown. */
static bool link_uncounted(struct linker *linker, uint32_t rank)
{
    enum posture posture = linker->records->postures[rank];

    if (linker->records->premise.strict || linker->records->abridged[rank] ||
        (posture != POSTURE_FINALIZING && posture != POSTURE_ACTIVE))
        return true;
    hold_up(linker, linker->first, rank,
            linker->first->synchronizes ? BOND_SURE : BOND_MAYBE);
    return false;
}

static void link_communicator(struct linker *linker)
{
    const struct communicator *communicator = linker->first->communicator;
    bool is_vague = communicator->members.range_count == 0;
    bool all_synchronize = true;

    for (size_t i = 0; i < communicator->part_count; i++) {
        for (size_t j = 0; j < communicator->parts[i]->n_turns; j++)
            link_turn(linker, communicator->parts[i]->turns[j]);
    }
    RANKS_FOREACH (&communicator->members, rank) {
        if (linker->counted_in[rank] != communicator)
            is_vague |= link_uncounted(linker, rank);
    }
    for (const struct meeting *each = linker->first; each < linker->end; each++)
        all_synchronize &= each->synchronizes;
    for (struct meeting *each = linker->first; each < linker->end; each++) {
        if (each > linker->first && each[-1].awaits)
            hold_up(linker, each, meetings_vertex(linker->meetings, each - 1),
                    BOND_SURE);
        each->synchronizes = all_synchronize;
        each->is_vague = is_vague;
        each->disputed =
            dispute_exists(linker->records, communicator, each->sequence);
    }
}

/* A member that has come, but is stopped or busy, holds the others up too. */
static void link_latecomer(struct linker *linker, uint32_t rank)
{
    STRANDS_FOREACH (linker->records, rank, strand) {
        const Pb__Operation *operation;

        for (size_t i = 0; (operation = records_operation(strand->wait, i));
             i++) {
            struct meeting *meeting =
                meetings_find(linker->meetings, linker->records, operation);

            if (meeting)
                hold_up(linker, meeting, rank,
                        i < strand->wait->n_needs ? BOND_EITHER : BOND_MAYBE);
        }
    }
}

void meetings_link(struct meetings *meetings, struct records *records,
                   struct graph *graph)
{
    struct linker linker = {meetings, records, graph, .end = meetings->list};

    if (meetings->count == 0)
        return;
    linker.counted_in =
        xcalloc(records->size, sizeof(const struct communicator *));
    while (linker.end < meetings->list + meetings->count) {
        linker.first = linker.end;
        while (linker.end < meetings->list + meetings->count &&
               linker.end->communicator == linker.first->communicator)
            linker.end++;
        link_communicator(&linker);
    }
    free(linker.counted_in);
    for (uint32_t rank = 0; rank < records->size; rank++) {
        if (records->postures[rank] < POSTURE_FINALIZING)
            link_latecomer(&linker, rank);
    }
    for (size_t i = 0; i < meetings->count; i++) {
        const struct meeting *meeting = &meetings->list[i];
        struct vertex *vertex = &graph->vertices[meetings->first_vertex + i];

        vertex->needs_all = meeting->synchronizes;
        vertex->free = meeting->awaits
                           ? meeting->is_vague && !meeting->synchronizes
                           : meeting->is_vague || !meeting->disputed;
    }
}
