/* Nodes by how far their blame exceeds what their share of the runs explains.
 *
 * A run with incidents has one unit of blame, however many they are. A node
 * expects, of each run that it took part in, its even part of the rate at which
 * runs of about that size have incidents. Blame comes in fractions, so it is
 * taken as a Poisson count of equal pieces with the same sum and variance. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/hostlist.h"
#include "common/store/history/best.h"
#include "common/store/history/groups.h"

#define SIZE_CLASSES 32
#define MAX_KINDS 32
#define Z_95 1.645
#define FALSE_ALARM_CHANCE 0.01 /* that any node stands out without cause */
#define LEAST_RUNS 3
#define LEAST_RATIO 1.5

struct node {
    const struct lexicon_name *name;
    size_t runs;
    size_t implicated;
    size_t as_culprit;
    double observed;
    double squares; /* of its blame in each run */
    double expected;
    double score;
    int64_t last_ms;
    const struct run *run; /* the one that is being shared out */
    double run_blame;
    const struct run *culprit_in;
    double *by_kind;
};

/* Apart from the rest of a node, so that those of all fit the cache. */
struct exposure {
    size_t runs;
    double expected;
};

struct ranking {
    const struct census *census;
    struct arena *arena;
    struct node *nodes; /* by name */
    size_t used_count;
    const struct lexicon_name *kinds[MAX_KINDS];
};

static int size_class(const struct run *run)
{
    return SIZE_CLASSES - 1 - __builtin_clz(run->nodes.count);
}

/* A job without ranks cannot have an incident. */
static bool is_at_risk(const struct run *run)
{
    return run->watched && run->nodes.count > 0;
}

static void expect(struct ranking *ranking)
{
    const struct census *census = ranking->census;
    struct exposure *exposures =
        arena_alloc(ranking->arena, census->lexicon->count, sizeof(*exposures));
    double runs[SIZE_CLASSES] = {0};
    double troubled[SIZE_CLASSES] = {0};

    for (size_t i = 0; i < census->run_count; i++) {
        if (!is_at_risk(census->runs[i]))
            continue;
        runs[size_class(census->runs[i])]++;
        troubled[size_class(census->runs[i])] += i < census->troubled_count;
    }
    for (size_t i = 0; i < census->run_count; i++) {
        const struct run *run = census->runs[i];
        double part;

        if (!is_at_risk(run))
            continue;
        part = troubled[size_class(run)] / runs[size_class(run)] /
               (double)run->nodes.count;
        for (size_t j = 0; j < run->nodes.count; j++) {
            struct exposure *exposure = &exposures[run->nodes.indexes[j]];

            exposure->runs++;
            exposure->expected += part;
        }
    }
    for (size_t i = 0; i < census->lexicon->count; i++) {
        ranking->nodes[i].name = census->lexicon->by_index[i];
        ranking->nodes[i].runs = exposures[i].runs;
        ranking->nodes[i].expected = exposures[i].expected;
        ranking->used_count += exposures[i].runs > 0;
    }
}

static size_t kind_index(struct ranking *ranking,
                         const struct lexicon_name *kind)
{
    size_t i = 0;

    while (i < MAX_KINDS - 1 && ranking->kinds[i] && ranking->kinds[i] != kind)
        i++;
    ranking->kinds[i] = kind;
    return i;
}

static void share_out(struct ranking *ranking,
                      const struct census_incident *incident,
                      const struct run_nodes *names, double blame)
{
    size_t kind = kind_index(ranking, incident->it->kind);

    for (size_t i = 0; blame > 0 && i < names->count; i++) {
        struct node *node = &ranking->nodes[names->indexes[i]];
        double part = blame / (double)names->count;

        if (node->implicated == 0)
            node->by_kind =
                arena_alloc(ranking->arena, MAX_KINDS, sizeof(double));
        if (node->run != incident->it->run) {
            node->run = incident->it->run;
            node->run_blame = 0;
            node->implicated++;
        }
        if (names == &incident->it->culprits && node->culprit_in != node->run) {
            node->culprit_in = node->run;
            node->as_culprit++;
        }
        node->squares += part * (2 * node->run_blame + part);
        node->run_blame += part;
        node->observed += part;
        node->by_kind[kind] += part;
        node->last_ms = MAX(node->last_ms, incident->it->detected_ms);
    }
}

static void observe(struct ranking *ranking)
{
    const struct census *census = ranking->census;
    const struct census_incident *all = census->incidents;

    for (size_t i = 0; i < census->incident_count; i++) {
        double blame = 1 / (double)all[i].run_incidents;
        double sure = all[i].it->guessed ? 0.5 : 1;

        if (all[i].it->culprits.count == 0)
            sure = 0;
        share_out(ranking, &all[i], &all[i].it->culprits, blame * sure);
        share_out(ranking, &all[i], &all[i].it->run->nodes, blame * (1 - sure));
    }
}

static double piece_of(const struct node *node)
{
    return node->squares / node->observed;
}

/* The 5th percentile of the ratio, after a gamma prior that is worth one piece
 * seen and one expected. By Wilson and Hilferty's cube. */
static double score_of(const struct node *node)
{
    double shape = 1 + node->observed / piece_of(node);
    double rate = 1 + node->expected / piece_of(node);

    return shape / rate *
           pow(1 - 1 / (9 * shape) - Z_95 / (3 * sqrt(shape)), 3);
}

/* That a Poisson count reaches count, which is above its mean. */
static double chance_of(double count, double mean)
{
    double term =
        exp(count * log(mean) - mean - lgamma_r(count + 1, &(int){0}));
    double sum = 0;

    for (int i = 1; term > sum * 1e-9; i++) {
        sum += term;
        term *= mean / (count + i);
    }
    return sum;
}

static bool stands_out(const struct ranking *ranking, const struct node *node)
{
    return node->implicated >= LEAST_RUNS &&
           node->observed >= LEAST_RATIO * node->expected &&
           chance_of(node->observed / piece_of(node),
                     node->expected / piece_of(node)) <
               FALSE_ALARM_CHANCE / (double)ranking->used_count;
}

static json_t *describe(const struct ranking *ranking, const struct node *node)
{
    size_t kind = 0;

    for (size_t i = 1; i < MAX_KINDS; i++) {
        if (node->by_kind[i] > node->by_kind[kind])
            kind = i;
    }
    return json_pack(
        "{ss sI sI sI so so so so sb ss so}", "node", node->name->text, "runs",
        (json_int_t)node->runs, "implicated", (json_int_t)node->implicated,
        "as_culprit", (json_int_t)node->as_culprit, "observed",
        groups_real(node->observed), "expected", groups_real(node->expected),
        "ratio", groups_real(node->observed / node->expected), "score",
        groups_real(node->score), "stands_out", stands_out(ranking, node),
        "kind", ranking->kinds[kind]->text, "last", groups_time(node->last_ms));
}

static int compare_nodes(const void *left, const void *right)
{
    const struct node *a = *(const struct node *const *)left;
    const struct node *b = *(const struct node *const *)right;

    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return hostlist_compare(a->name->text, b->name->text);
}

json_t *groups_of_nodes(const struct census *census,
                        const struct filter *filter, size_t skip, size_t *total)
{
    struct ranking ranking = {.census = census, .arena = arena_create()};
    struct node *nodes =
        arena_alloc(ranking.arena, census->lexicon->count, sizeof(*nodes));
    struct best best = {.arena = ranking.arena,
                        .most = skip + filter->limit,
                        .compare = compare_nodes};
    json_t *rows = xcheck(json_array());

    ranking.nodes = nodes;
    expect(&ranking);
    observe(&ranking);
    *total = 0;
    for (size_t i = 0; i < census->lexicon->count; i++) {
        if (nodes[i].implicated == 0 || nodes[i].expected == 0 ||
            !filter_has_node(filter, nodes[i].name->text,
                             strlen(nodes[i].name->text)))
            continue;
        nodes[i].score = score_of(&nodes[i]);
        best_offer(&best, &nodes[i]);
        ++*total;
    }
    best_settle(&best);
    for (size_t i = skip; i < best.count; i++)
        json_array_append_new(rows, describe(&ranking, best.items[i]));
    arena_destroy(ranking.arena);
    return rows;
}
