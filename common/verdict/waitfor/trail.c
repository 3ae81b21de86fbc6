/* The part of a wait-for graph that a report shows. */
#include <stdlib.h>

#include "common/verdict/waitfor/answer.h"

static struct rankset missing_from(const struct web *web, uint32_t vertex)
{
    struct rankpile pile = {0};
    struct rankset missing = {0};

    while (vertex != NO_RANK) {
        uint32_t earlier = NO_RANK;

        GRAPH_FOREACH (&web->graph, out, vertex, edge) {
            struct rank_range one = {edge->to, edge->to};

            if (web_meeting(web, edge->to))
                earlier = edge->to;
            else if (edge->bond == BOND_SURE)
                rankpile_add(&pile, &(struct rankset){&one, 1, 1});
        }
        vertex = earlier;
    }
    rankset_add_pile(&missing, &pile);
    rankpile_clear(&pile);
    return rankset_move(&missing, web->records->picture->arena);
}

void answer_add_gathering(struct answer *answer, const struct web *web,
                          const struct meeting *meeting)
{
    uint32_t vertex = meetings_vertex(&web->meetings, meeting);
    struct rankset waiting = {0};

    for (size_t i = 0; i < answer->gathering_count; i++) {
        if (answer->gatherings[i].meeting == meeting)
            return;
    }
    if (answer->gathering_count == ANSWER_MAX_GATHERINGS)
        return;
    GRAPH_FOREACH (&web->graph, in, vertex, edge) {
        if (edge->need)
            rankset_add(&waiting, edge->from);
    }
    answer->gatherings[answer->gathering_count++] = (struct gathering){
        meeting, rankset_move(&waiting, web->records->picture->arena),
        missing_from(web, vertex)};
}

/* Edges come in the order of the path. */
static void add_edge(struct answer *answer, const struct web *web,
                     const struct edge *edge, size_t *rank_count)
{
    const struct meeting *meeting = web_meeting(web, edge->to);

    *rank_count += edge->need != NULL;
    if (*rank_count == 0 || *rank_count > ANSWER_MAX_HOPS)
        return;
    if (edge->need) {
        answer->hops[answer->hop_count++] =
            (struct hop){edge->from, edge->need, edge->polls, edge->to};
        answer->polled |= edge->polls;
        if (meeting)
            answer_add_gathering(answer, web, meeting);
    }
    answer->hops[answer->hop_count - 1].next = edge->to;
}

/* Among equals a receive, since a small send is complete at once. */
static bool is_firmer(const struct edge *edge, const struct edge *other)
{
    if (edge->bond != other->bond || !edge->need || !other->need)
        return edge->bond > other->bond;
    return edge->need->verb == PB__VERB__RECEIVE &&
           other->need->verb == PB__VERB__SEND;
}

/* A rank that takes any source does not wait for itself, if it has a choice. */
static const struct edge *step_on(const struct graph *graph, uint32_t vertex,
                                  uint32_t previous)
{
    const struct edge *best = NULL;

    GRAPH_FOREACH (graph, out, vertex, edge) {
        if (graph->vertices[edge->to].knot == graph->vertices[vertex].knot &&
            (!best || (!best->need && best->to == previous) ||
             is_firmer(edge, best)))
            best = edge;
    }
    return best;
}

void answer_trace_cycle(struct answer *answer, const struct web *web,
                        uint32_t vertex)
{
    const struct edge **taken =
        xcalloc(web->graph.vertex_count, sizeof(const struct edge *));
    uint32_t previous = vertex;
    uint32_t lowest;

    while (!taken[vertex]) {
        taken[vertex] = step_on(&web->graph, vertex, previous);
        previous = vertex;
        vertex = taken[vertex]->to;
    }
    lowest = vertex;
    for (uint32_t at = taken[vertex]->to; at != vertex; at = taken[at]->to)
        lowest = at < lowest ? at : lowest;
    vertex = lowest;
    do {
        add_edge(answer, web, taken[vertex], &answer->cycle_length);
        vertex = taken[vertex]->to;
    } while (vertex != lowest);
    free(taken);
}

static const struct edge *step_back(const struct graph *graph, uint32_t vertex,
                                    const bool *visited)
{
    const struct edge *best = NULL;

    GRAPH_FOREACH (graph, in, vertex, edge) {
        if (!visited[edge->from] &&
            (!best || (edge->need && !best->need) || is_firmer(edge, best)))
            best = edge;
    }
    return best;
}

void answer_trace_chain(struct answer *answer, const struct web *web,
                        uint32_t rank)
{
    bool *visited = xcalloc(web->graph.vertex_count, sizeof(*visited));
    const struct edge *path[ANSWER_MAX_HOPS];
    size_t count = 0;
    size_t rank_count = 0;

    for (uint32_t at = rank; count < COUNT_OF(path);) {
        const struct edge *edge;

        visited[at] = true;
        edge = step_back(&web->graph, at, visited);
        if (!edge)
            break;
        path[count++] = edge;
        at = edge->from;
        /* Whoever waits behind a collective adds nothing to the story. */
        if (web_meeting(web, edge->to) && edge->need)
            break;
    }
    while (count > 0)
        add_edge(answer, web, path[--count], &rank_count);
    free(visited);
}
