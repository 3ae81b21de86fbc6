/* population.h - the runs of each executable in a census, added up once for all
 * the signatures that are set against them. */
#ifndef COMMON_POPULATION_H
#define COMMON_POPULATION_H

#include "common/store/history/census.h"

struct population_usage {
    uint32_t name; /* its index */
    uint32_t runs;
};

struct population_usages {
    struct population_usage *items;
    size_t count;
};

struct population {
    /* Of the runs that had this program and no other. */
    size_t plain_count;
    struct population_usages nodes;
    struct population_usages libraries;
    /* The others, which may be another executable's too: their indexes in the
     * census. */
    uint32_t *mixed;
    size_t mixed_count;
};

struct populations;

/* Lives in arena, and refers to census. */
struct populations *populations_create(const struct census *census,
                                       struct arena *arena);

const struct population *populations_of(struct populations *populations,
                                        const struct lexicon_name *executable);

#endif
