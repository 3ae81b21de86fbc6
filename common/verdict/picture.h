/* picture.h - a world as a whole: the evidence of all its nodes, merged. */
#ifndef COMMON_PICTURE_H
#define COMMON_PICTURE_H

#include "common/base/arena.h"
#include "common/rankset.h"
#include "common/verdict/diagnose.h"
#include "common/verdict/toll.h"

#define STATE_BIT(name) (1U << PB__STATE__##name)
#define STATES_WAITING (STATE_BIT(WAITING) | STATE_BIT(POLLING))
#define STATES_OUTSIDE                                                         \
    (STATE_BIT(COMPUTING) | STATE_BIT(SLEEPING) | STATE_BIT(IO))
#define STATES_LIVE (STATES_WAITING | STATES_OUTSIDE | STATE_BIT(STOPPED))

/* A merged group, with its ranks parsed. */
struct party {
    const Pb__Group *group;
    struct rankset ranks;
    uint32_t count;
};

/* Some parties, largest first, and all their ranks. */
struct side {
    const struct party **parties;
    size_t party_count;
    struct rankset ranks;
    uint32_t count;
};

/* The latest sides that were asked for, which are costly to make. */
struct sides {
    struct side recent[8];
    size_t count; /* ever */
};

struct node_range {
    struct rank_range ranks;
    uint32_t node;
};

/* All its memory, rank sets included, is the arena's: never change or clear
 * one of those sets. */
struct picture {
    struct arena *arena;
    uint32_t size;
    struct party *parties; /* by lowest rank; unseen ranks are among them */
    size_t party_count;
    struct party *threads;
    size_t thread_count;
    unsigned states; /* STATE_BIT of each that occurs */
    struct rankset unseen;
    struct sides *sides;
    struct node_evidence *nodes; /* by name */
    size_t node_count;
    struct node_range *node_ranges; /* by rank */
    size_t node_range_count;
    const Pb__Context *context; /* of the first node with one; never NULL */
    Pb__Rung rung;              /* the weakest */
    struct toll toll;
    const struct paste *paste; /* or NULL */
    bool ended;     /* the world is over, and only its deaths are left */
    bool unsampled; /* on some node, work inside a call cannot be seen */
    bool starting;
    bool advancing;
    bool spans_nodes;
};

/* Refers to evidence, which must outlive it. */
struct picture *picture_create(const struct evidence *evidence,
                               struct arena *arena);

/* The parties in one of states that pass test, which may be NULL. Never change
 * their list. */
struct side picture_side(const struct picture *picture, unsigned states,
                         bool (*test)(const Pb__Group *group));

/* Whether picture_side() would find any, at less cost. */
bool picture_has(const struct picture *picture, unsigned states,
                 bool (*test)(const Pb__Group *group));

/* Just these ranks, and the parties that they are in. Copies ranks. */
struct side picture_side_of(const struct picture *picture,
                            const struct rankset *ranks);

/* The parties in one of states that have no rank in others. */
struct side picture_rest(const struct picture *picture, unsigned states,
                         const struct rankset *others);

/* The names of the nodes that run ranks, in order. Sets *count. */
const char **picture_nodes(const struct picture *picture,
                           const struct rankset *ranks, size_t *count);

#endif
