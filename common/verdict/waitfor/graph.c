#include "common/verdict/waitfor/graph.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/alloc.h"

#define MAX_EDGES (1U << 24)
#define FINISHED UINT32_MAX

void graph_init(struct graph *graph, uint32_t vertex_count)
{
    *graph = (struct graph){
        .vertices = xcalloc(vertex_count, sizeof(*graph->vertices)),
        .vertex_count = vertex_count,
    };
}

void graph_clear(struct graph *graph)
{
    free(graph->vertices);
    free(graph->edges);
    free(graph->out.starts);
    free(graph->out.order);
    free(graph->in.starts);
    free(graph->in.order);
    *graph = (struct graph){0};
}

void graph_link(struct graph *graph, struct edge edge)
{
    if (graph->edge_count == MAX_EDGES) {
        graph->overflowed = true;
        return;
    }
    if (graph->edge_count == graph->capacity) {
        graph->capacity = MAX(64, 2 * graph->capacity);
        graph->edges =
            xreallocarray(graph->edges, graph->capacity, sizeof(edge));
    }
    graph->edges[graph->edge_count++] = edge;
}

/* A counting sort, which keeps each vertex's edges in their order. */
static struct adjacency sort_edges(const struct graph *graph, bool outwards)
{
    struct adjacency sorted = {
        xcalloc((size_t)graph->vertex_count + 1, sizeof(uint32_t)),
        xcalloc(graph->edge_count, sizeof(uint32_t)),
    };

    for (uint32_t i = 0; i < graph->edge_count; i++)
        sorted.starts[outwards ? graph->edges[i].from : graph->edges[i].to]++;
    for (uint32_t v = 0; v < graph->vertex_count; v++)
        sorted.starts[v + 1] += sorted.starts[v];
    for (uint32_t i = graph->edge_count; i-- > 0;) {
        uint32_t v = outwards ? graph->edges[i].from : graph->edges[i].to;

        sorted.order[--sorted.starts[v]] = i;
    }
    return sorted;
}

/* Lets the free vertices go on, and then all that they release. */
static void reduce(struct graph *graph)
{
    uint32_t *lacking = xcalloc(graph->vertex_count, sizeof(*lacking));
    uint32_t *queue = xcalloc(graph->vertex_count, sizeof(*queue));
    uint32_t count = 0;

    for (uint32_t v = 0; v < graph->vertex_count; v++) {
        struct vertex *vertex = &graph->vertices[v];

        vertex->stuck = !vertex->free;
        lacking[v] = vertex->needs_all
                         ? graph->out.starts[v + 1] - graph->out.starts[v]
                         : 1;
        if (vertex->free)
            queue[count++] = v;
    }
    for (uint32_t i = 0; i < count; i++) {
        GRAPH_FOREACH (graph, in, queue[i], edge) {
            struct vertex *waiter = &graph->vertices[edge->from];

            if (waiter->stuck && --lacking[edge->from] == 0) {
                waiter->stuck = false;
                queue[count++] = edge->from;
            }
        }
    }
    free(lacking);
    free(queue);
}

/* Tarjan's search for strongly connected components. */
struct visit {
    uint32_t number; /* 0 before the visit; FINISHED once in a component */
    uint32_t low;
    uint32_t next_edge;
    uint32_t parent;
    bool leaks; /* it has an edge into another component */
};

struct search {
    struct graph *graph;
    struct visit *visits;
    uint32_t *open; /* visited, and in no component yet */
    uint32_t open_count;
    uint32_t numbered;
};

static void enter(struct search *search, uint32_t vertex, uint32_t parent)
{
    search->numbered++;
    search->visits[vertex] = (struct visit){
        .number = search->numbered,
        .low = search->numbered,
        .next_edge = search->graph->out.starts[vertex],
        .parent = parent,
    };
    search->open[search->open_count++] = vertex;
}

static void close_component(struct search *search, uint32_t root)
{
    uint32_t end = search->open_count;
    bool leaks = false;

    do {
        search->open_count--;
        leaks |= search->visits[search->open[search->open_count]].leaks;
    } while (search->open[search->open_count] != root);
    for (uint32_t i = search->open_count; i < end; i++) {
        search->visits[search->open[i]].number = FINISHED;
        search->graph->vertices[search->open[i]].knot = leaks ? 0 : root + 1;
    }
}

static void search_from(struct search *search, uint32_t start)
{
    const struct graph *graph = search->graph;
    uint32_t at = start;

    enter(search, start, start);
    while (search->visits[start].number != FINISHED) {
        struct visit *visit = &search->visits[at];
        uint32_t to;

        if (visit->next_edge == graph->out.starts[at + 1]) {
            if (visit->low == visit->number)
                close_component(search, at);
            at = visit->parent;
            continue;
        }
        to = graph->edges[graph->out.order[visit->next_edge]].to;
        if (graph->vertices[to].stuck && search->visits[to].number == 0) {
            /* The edge is looked at again on the way back. */
            enter(search, to, at);
            at = to;
            continue;
        }
        if (search->visits[to].number == FINISHED)
            visit->leaks = true;
        else if (graph->vertices[to].stuck)
            visit->low = MIN(visit->low, search->visits[to].low);
        visit->next_edge++;
    }
}

static void find_knots(struct graph *graph)
{
    struct search search = {
        .graph = graph,
        .visits = xcalloc(graph->vertex_count, sizeof(*search.visits)),
        .open = xcalloc(graph->vertex_count, sizeof(*search.open)),
    };

    for (uint32_t v = 0; v < graph->vertex_count; v++) {
        if (graph->vertices[v].stuck && search.visits[v].number == 0)
            search_from(&search, v);
    }
    free(search.visits);
    free(search.open);
}

void graph_solve(struct graph *graph)
{
    graph->out = sort_edges(graph, true);
    graph->in = sort_edges(graph, false);
    reduce(graph);
    find_knots(graph);
}
