#include "common/verdict/waitfor/answer.h"

#include <stdlib.h>
#include <sys/param.h>

static bool is_message(const Pb__Operation *need)
{
    return need &&
           (need->verb == PB__VERB__SEND || need->verb == PB__VERB__RECEIVE);
}

static bool waits_for_message(const struct records *records, uint32_t rank)
{
    STRANDS_FOREACH (records, rank, strand) {
        for (size_t i = 0; i < strand->wait->n_needs; i++) {
            if (is_message(strand->wait->needs[i]))
                return true;
        }
    }
    return false;
}

/* What all shapes have in common. */
static struct answer begin(const struct web *web)
{
    const struct records *records = web->records;
    struct answer answer = {.records = records, .complete = true};
    struct rankset stuck = {0};

    for (uint32_t rank = 0; rank < records->size; rank++) {
        enum posture posture = records->postures[rank];
        bool is_stuck = web->graph.vertices[rank].stuck;

        answer.complete &= posture > POSTURE_OPAQUE;
        if (posture == POSTURE_WAITING && is_stuck)
            rankset_add(&stuck, rank);
        if ((posture == POSTURE_WAITING || posture == POSTURE_OPAQUE) &&
            (is_stuck || !records->premise.strict))
            answer.by_message |= waits_for_message(records, rank);
    }
    for (size_t i = 0; i < web->meetings.count; i++)
        answer.complete &= !web->meetings.list[i].is_vague;
    answer.stuck = rankset_move(&stuck, records->picture->arena);
    return answer;
}

/* Among the waits for the answer's ranks. A pending send tells more. */
static void find_near_miss(struct answer *answer, const struct web *web)
{
    for (uint32_t i = 0; i < web->graph.edge_count; i++) {
        const struct edge *edge = &web->graph.edges[i];
        struct near_miss miss;

        if (!is_message(edge->need) || edge->to >= web->records->size ||
            !rankset_has(&answer->ranks, edge->to))
            continue;
        miss =
            messages_near_miss(web->records, edge->from, edge->need, edge->to);
        if (miss.pending || !answer->near_miss.send)
            answer->near_miss = miss;
        if (miss.pending)
            return;
    }
}

/* For each vertex, the best evidence that some rank waits for it. The caller
 * frees the result. */
static uint8_t *demands(const struct web *web)
{
    const struct graph *graph = &web->graph;
    uint8_t *demand = xcalloc(graph->vertex_count, sizeof(*demand));

    for (uint32_t i = 0; i < graph->edge_count; i++) {
        const struct edge *edge = &graph->edges[i];

        if (edge->need)
            demand[edge->to] = MAX(demand[edge->to], edge->bond);
    }
    /* Downwards, since a meeting leads to the one before it. */
    for (uint32_t v = graph->vertex_count; v-- > web->records->size;) {
        GRAPH_FOREACH (graph, out, v, edge) {
            uint8_t passed = MIN(demand[v], edge->bond);

            demand[edge->to] = MAX(demand[edge->to], passed);
        }
    }
    return demand;
}

static bool holds_up_stuck(const struct web *web, uint32_t rank)
{
    GRAPH_FOREACH (&web->graph, in, rank, edge) {
        if (web->graph.vertices[edge->from].stuck)
            return true;
    }
    return false;
}

/* Whether all ranks but the answer's wait, and none of them for good. */
static bool has_one_way_out(const struct answer *answer)
{
    const struct records *records = answer->records;
    uint32_t count = 0;

    for (uint32_t rank = 0; rank < records->size; rank++)
        count += rankset_has(&answer->ranks, rank) ||
                 (records->postures[rank] != POSTURE_WAITING &&
                  records->postures[rank] != POSTURE_OPAQUE);
    return count == 1 && answer->stuck.range_count == 0;
}

static bool is_proof(const struct answer *answer, enum bond weakest)
{
    if (rankset_count(&answer->ranks) > 1)
        return weakest == BOND_SURE;
    return weakest == BOND_SURE ||
           (weakest == BOND_EITHER && answer->complete) ||
           (weakest == BOND_LIKELY && has_one_way_out(answer));
}

static void find_ends(struct answer *answer, const struct web *web,
                      enum posture posture)
{
    uint8_t *demand = demands(web);
    struct rankset ends = {0};
    uint8_t weakest = BOND_SURE;

    for (uint32_t rank = 0; rank < web->records->size; rank++) {
        if (web->records->postures[rank] != posture || !demand[rank] ||
            (posture == POSTURE_FINALIZING && !holds_up_stuck(web, rank)))
            continue;
        rankset_add(&ends, rank);
        weakest = MIN(weakest, demand[rank]);
    }
    free(demand);
    answer->ranks = rankset_move(&ends, web->records->picture->arena);
    if (answer->ranks.range_count == 0)
        return;
    answer->shape = SHAPE_CHAIN;
    answer->proved = is_proof(answer, weakest);
    answer_trace_chain(answer, web, answer->ranks.ranges[0].first);
    find_near_miss(answer, web);
}

struct answer answer_chain(const struct web *web, enum posture posture)
{
    struct answer answer = begin(web);

    find_ends(&answer, web, posture);
    return answer;
}

static bool find_dispute(struct answer *answer, const struct web *web,
                         const struct meeting *meeting)
{
    answer->dispute =
        dispute_find(web->records, meeting->communicator, meeting->sequence);
    if (!answer->dispute.communicator)
        return false;
    answer->shape = SHAPE_MISMATCH;
    answer->proved = true;
    if (answer->dispute.has_majority)
        answer->suspects = answer->dispute.dissenters;
    answer_add_gathering(answer, web, meeting);
    return true;
}

/* Those outside the collective that most of them wait in, unless two tie. */
static void find_minority(struct answer *answer, const struct web *web)
{
    const struct graph *graph = &web->graph;
    struct rankset minority = {0};
    uint32_t largest = 0;
    uint32_t most = 0;
    bool tied = false;

    for (uint32_t v = web->meetings.first_vertex; v < graph->vertex_count;
         v++) {
        uint32_t count = graph->in.starts[v + 1] - graph->in.starts[v];

        if (!graph->vertices[v].knot || count < most)
            continue;
        tied = count == most;
        most = count;
        largest = v;
    }
    RANKS_FOREACH (&answer->ranks, rank) {
        if (!tied &&
            graph->edges[graph->out.order[graph->out.starts[rank]]].to !=
                largest)
            rankset_add(&minority, rank);
    }
    answer->suspects = rankset_move(&minority, web->records->picture->arena);
}

static bool find_cycles(struct answer *answer, const struct web *web)
{
    const struct graph *graph = &web->graph;
    struct rankset ranks = {0};
    bool by_message = false;
    bool proved = true;

    for (uint32_t v = 0; v < graph->vertex_count; v++) {
        if (!graph->vertices[v].knot)
            continue;
        GRAPH_FOREACH (graph, out, v, edge) {
            if (graph->vertices[edge->to].knot != graph->vertices[v].knot)
                continue;
            if (edge->need)
                rankset_add(&ranks, v);
            by_message |= is_message(edge->need);
            proved &= edge->bond >= BOND_EITHER;
        }
    }
    answer->ranks = rankset_move(&ranks, web->records->picture->arena);
    if (answer->ranks.range_count == 0)
        return false;
    answer->proved = proved;
    answer_trace_cycle(answer, web, answer->ranks.ranges[0].first);
    answer->shape =
        by_message || answer->gathering_count < 2 ? SHAPE_CYCLE : SHAPE_CROSSED;
    if (answer->shape == SHAPE_CROSSED)
        find_minority(answer, web);
    find_near_miss(answer, web);
    return true;
}

struct answer answer_knot(const struct web *web)
{
    struct answer answer = begin(web);

    if (answer.stuck.range_count == 0)
        return answer;
    for (size_t i = 0; i < web->meetings.count; i++) {
        const struct meeting *meeting = &web->meetings.list[i];

        if (meeting->disputed &&
            web->graph.vertices[web->meetings.first_vertex + i].stuck &&
            find_dispute(&answer, web, meeting))
            return answer;
    }
    if (!find_cycles(&answer, web))
        find_ends(&answer, web, POSTURE_FINALIZING);
    return answer;
}

struct answer answer_stall(const struct web *web)
{
    struct answer answer = begin(web);
    const struct meeting *only = web->meetings.list;

    /* A mismatch that returned can leave messages that wreck a later call. */
    for (size_t i = 0; i < web->meetings.count; i++) {
        const struct meeting *meeting = &web->meetings.list[i];

        if (!meeting->awaits && find_dispute(&answer, web, meeting))
            return answer;
    }
    if (web->meetings.count != 1 || only->awaits || !answer.complete)
        return answer;
    answer_add_gathering(&answer, web, only);
    if (rankset_count(&answer.gatherings[0].waiting) == web->records->size) {
        answer.shape = SHAPE_STALL;
        answer.proved = true;
    }
    return answer;
}

/* A link that has gone dead makes messages look as if they were never sent. */
static bool has_dead_link(const struct picture *picture)
{
    for (size_t i = 0; i < picture->node_count; i++) {
        const Pb__Network *network = picture->nodes[i].report->network;

        if (network && network->n_dead_links > 0)
            return true;
    }
    return false;
}

struct answer answer_strict_knot(const struct picture *picture, int64_t held_ms)
{
    struct premise premise = {.strict = true, .held_ms = (uint64_t)held_ms};
    struct answer answer = {0};
    struct web web;

    if (web_weave(&web, picture, premise) && !has_dead_link(picture))
        answer = answer_knot(&web);
    web_clear(&web);
    return answer;
}
