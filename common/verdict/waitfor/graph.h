/* graph.h - an AND/OR graph of waits, and what stays stuck in it. Each function
 * takes linear time, and none recurses. */
#ifndef COMMON_WAITFOR_GRAPH_H
#define COMMON_WAITFOR_GRAPH_H

#include <stdbool.h>
#include <stdint.h>

#include "wire.pb-c.h"

/* How well the records bear an edge out, weakest first. */
enum bond {
    BOND_NONE,
    BOND_MAYBE,  /* it may be satisfied already, or be given up */
    BOND_LIKELY, /* it is open, unless one that seems satisfied is not */
    BOND_EITHER, /* it is open, but another would do as well */
    BOND_SURE,
};

struct edge {
    uint32_t from;
    uint32_t to;
    const Pb__Operation *need; /* NULL unless from is a rank */
    uint8_t bond;
    bool polls;
};

/* One edge to a vertex that goes on lets it go on, unless it needs all. */
struct vertex {
    bool free; /* it goes on by itself */
    bool needs_all;
    /* graph_solve() sets the rest. */
    bool stuck;
    /* 0, or a number for a set of stuck vertices that all lead to each other
     * and to no other stuck one. */
    uint32_t knot;
};

/* The edges of vertex v are edges[order[i]], for starts[v] <= i < starts[v+1].
 */
struct adjacency {
    uint32_t *starts;
    uint32_t *order;
};

/* Start with graph_init() and end with graph_clear(). */
struct graph {
    struct vertex *vertices;
    uint32_t vertex_count;
    struct edge *edges;
    uint32_t edge_count;
    uint32_t capacity;
    bool overflowed; /* an edge did not fit, so nothing follows from it */
    struct adjacency out;
    struct adjacency in;
};

/* Of a solved graph. side is out or in. */
#define GRAPH_FOREACH(graph, side, vertex, each)                               \
    for (const uint32_t *each##_at =                                           \
             (graph)->side.order + (graph)->side.starts[vertex];               \
         each##_at < (graph)->side.order + (graph)->side.starts[(vertex) + 1]; \
         each##_at++)                                                          \
        for (const struct edge *(each) = &(graph)->edges[*each##_at]; (each);  \
             (each) = NULL)

void graph_init(struct graph *graph, uint32_t vertex_count);
void graph_clear(struct graph *graph);
void graph_link(struct graph *graph, struct edge edge);

/* Call it once, after the last graph_link(). */
void graph_solve(struct graph *graph);

#endif
