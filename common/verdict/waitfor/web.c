#include "common/verdict/waitfor/web.h"

#include <stdlib.h>

#include "common/verdict/waitfor/messages.h"

struct weaver {
    struct web *web;
    const uint32_t *suitors;
    bool *listened; /* by communicator: "any member" has its edges */
};

enum outlook {
    OUTLOOK_OPEN,
    OUTLOOK_SERVED, /* the other side has done its part, or seems to have */
    OUTLOOK_MOVING, /* both sides are blocked on it */
    OUTLOOK_UNKNOWN,
};

static uint32_t any_member(struct weaver *weaver,
                           const struct communicator *communicator)
{
    struct records *records = weaver->web->records;
    struct graph *graph = &weaver->web->graph;
    size_t index = (size_t)(communicator - records->communicators);
    uint32_t vertex = records->size + (uint32_t)index;

    if (weaver->listened[index])
        return vertex;
    weaver->listened[index] = true;
    graph->vertices[vertex].free = false;
    RANKS_FOREACH (&communicator->members, rank) {
        bool hides = messages_may_hide(records, rank);

        graph->vertices[vertex].free |= hides && records->premise.strict;
        graph_link(graph,
                   (struct edge){.from = vertex,
                                 .to = rank,
                                 .bond = communicator->joins_groups || hides
                                             ? BOND_MAYBE
                                             : BOND_EITHER});
    }
    return vertex;
}

static enum outlook follow_message(struct weaver *weaver, struct edge *edge)
{
    struct records *records = weaver->web->records;
    const struct communicator *communicator =
        records_communicator(records, edge->need);
    enum match match = MATCH_NONE;

    edge->to = records_takes_any_source(edge->need)
                   ? weaver->suitors[edge->from]
                   : records_peer(records, edge->from, edge->need);
    if (edge->to != NO_RANK)
        match = messages_match(records, edge->from, edge->need, edge->to);
    if (records->premise.strict && match != MATCH_NONE)
        return OUTLOOK_MOVING;
    if (records_takes_any_source(edge->need) && match != MATCH_LIVE) {
        if (!communicator || communicator->members.range_count == 0)
            return OUTLOOK_UNKNOWN;
        edge->bond = edge->to == NO_RANK ? BOND_SURE : BOND_MAYBE;
        edge->to = any_member(weaver, communicator);
        return OUTLOOK_OPEN;
    }
    if (edge->to == NO_RANK)
        return OUTLOOK_UNKNOWN;
    if (match == MATCH_HIDDEN)
        edge->bond = BOND_MAYBE;
    /* A transfer needs both ends to be inside MPI. */
    if (match <= MATCH_HIDDEN || records->postures[edge->to] < POSTURE_WAITING)
        return OUTLOOK_OPEN;
    return match == MATCH_LIVE ? OUTLOOK_MOVING : OUTLOOK_SERVED;
}

/* Sets where edge leads, from its rank and its need. */
static enum outlook follow(struct weaver *weaver, struct edge *edge)
{
    struct web *web = weaver->web;
    const struct meeting *meeting;

    if (edge->need->verb == PB__VERB__SEND ||
        edge->need->verb == PB__VERB__RECEIVE)
        return follow_message(weaver, edge);
    meeting = meetings_find(&web->meetings, web->records, edge->need);
    if (!meeting)
        return OUTLOOK_UNKNOWN;
    edge->to = meetings_vertex(&web->meetings, meeting);
    if (meeting->awaits || meeting->disputed || meeting->is_vague ||
        web->records->premise.strict)
        return OUTLOOK_OPEN;
    return OUTLOOK_SERVED;
}

/* Weakens the edges of one wait, which are the graph's last from first on. A
 * need that seems served may be the open one: in a loop, the peer's request can
 * be that of the step before. */
static void weigh(struct web *web, const Pb__Wait *wait, uint32_t first,
                  bool has_several_peers)
{
    struct graph *graph = &web->graph;
    enum bond most = has_several_peers ? BOND_LIKELY : BOND_SURE;

    for (uint32_t i = first; i < graph->edge_count; i++) {
        if (graph->edges[i].to != graph->edges[first].to)
            most = wait->needs_any ? BOND_EITHER : BOND_MAYBE;
    }
    if (wait->polls || (wait->threaded && !web->records->premise.confirmed))
        most = BOND_MAYBE;
    for (uint32_t i = first; i < graph->edge_count; i++) {
        if (graph->edges[i].bond > most)
            graph->edges[i].bond = most;
    }
}

/* Returns false if it is not known whom the thread waits for. */
static bool link_wait(struct weaver *weaver, uint32_t rank,
                      const Pb__Wait *wait)
{
    struct graph *graph = &weaver->web->graph;
    uint32_t first = graph->edge_count;
    /* Then each need is open for sure, whatever seems to serve it. */
    bool all_open = wait->needs_any || wait->n_needs == 1;
    uint32_t peer = NO_RANK;
    bool has_several_peers = false;

    for (size_t i = 0; i < wait->n_needs; i++) {
        struct edge edge = {.from = rank,
                            .need = wait->needs[i],
                            .bond = BOND_SURE,
                            .polls = wait->polls};
        enum outlook outlook = follow(weaver, &edge);

        if (outlook == OUTLOOK_UNKNOWN || outlook == OUTLOOK_MOVING)
            return false;
        has_several_peers |= i > 0 && edge.to != peer;
        peer = edge.to;
        if (outlook == OUTLOOK_SERVED)
            edge.bond = BOND_MAYBE;
        if (outlook == OUTLOOK_OPEN || all_open)
            graph_link(graph, edge);
    }
    weigh(weaver->web, wait, first, has_several_peers);
    return graph->edge_count > first;
}

static void link_rank(struct weaver *weaver, uint32_t rank)
{
    struct records *records = weaver->web->records;
    struct vertex *vertex = &weaver->web->graph.vertices[rank];

    vertex->free = records->postures[rank] < POSTURE_FINALIZING;
    if (records->postures[rank] != POSTURE_WAITING)
        return;
    STRANDS_FOREACH (records, rank, strand)
        vertex->free |= !link_wait(weaver, rank, strand->wait);
}

bool web_weave(struct web *web, const struct picture *picture,
               struct premise premise)
{
    struct records *records = records_read(picture, premise);
    struct weaver weaver = {.web = web};
    uint32_t first_meeting;

    *web = (struct web){.records = records};
    if (!records)
        return false;
    first_meeting = records->size + (uint32_t)records->communicator_count;
    web->meetings = meetings_gather(records, first_meeting);
    graph_init(&web->graph, first_meeting + (uint32_t)web->meetings.count);
    for (uint32_t v = records->size; v < first_meeting; v++)
        web->graph.vertices[v].free = true;
    meetings_link(&web->meetings, records, &web->graph);
    weaver.suitors = messages_suitors(records);
    weaver.listened =
        arena_alloc(picture->arena, records->communicator_count, sizeof(bool));
    for (uint32_t rank = 0; rank < records->size; rank++)
        link_rank(&weaver, rank);
    if (web->graph.overflowed || !records_afford(records, 0))
        return false;
    /* Only now, so that the order of the ranks makes no difference. */
    for (uint32_t rank = 0; rank < records->size; rank++) {
        if (records->postures[rank] == POSTURE_WAITING &&
            web->graph.vertices[rank].free)
            records->postures[rank] = POSTURE_OPAQUE;
    }
    graph_solve(&web->graph);
    return true;
}

void web_clear(struct web *web)
{
    graph_clear(&web->graph);
}

const struct meeting *web_meeting(const struct web *web, uint32_t vertex)
{
    return vertex < web->meetings.first_vertex
               ? NULL
               : &web->meetings.list[vertex - web->meetings.first_vertex];
}
