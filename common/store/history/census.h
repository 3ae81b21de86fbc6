/* census.h - all the runs and incidents that pass a filter, in memory, for
 * counting. Each name is kept once, so names compare by address. */
#ifndef COMMON_CENSUS_H
#define COMMON_CENSUS_H

#include <uthash.h>

#include "common/store/history/filter.h"

struct census_name {
    const char *text;
    size_t index; /* below the census's name_count */
    UT_hash_handle hh;
};

struct census_names {
    const struct census_name **items;
    size_t count;
};

struct census_program {
    const struct census_name *executable;
    const struct census_name *mpi_library; /* or NULL */
};

struct census_run {
    int64_t serial;
    int64_t uid;
    size_t index; /* in the census's runs */
    bool watched; /* it had ranks */
    size_t incident_count;
    struct census_names nodes;
    struct census_program *programs;
    size_t program_count;
};

struct census_incident {
    const struct census_run *run;
    int64_t id;
    int64_t detected_ms;
    const struct census_name *kind;
    const struct census_name *signature; /* or NULL */
    struct census_program program;       /* NULLs where it is unknown */
    struct census_names culprits;
    bool guessed;
    double core_hours;
};

struct census {
    struct arena *arena;
    struct census_run **runs; /* those with incidents first */
    size_t run_count;
    size_t troubled_count;
    struct census_incident *incidents; /* run after run */
    size_t incident_count;
    struct census_name *names;
    size_t name_count;
};

/* Returns 0 or -1. Either way, clear the census. */
int census_take(struct census *census, struct store *store,
                const struct filter *filter, struct error *err);

void census_clear(struct census *census);

#endif
