/* census.h - all the runs and incidents that pass a filter, for counting. */
#ifndef COMMON_CENSUS_H
#define COMMON_CENSUS_H

#include "common/store/history/catalog.h"
#include "common/store/history/filter.h"

struct census_incident {
    const struct run_incident *it;
    size_t run_index;           /* in the census's runs */
    size_t run_incidents;       /* how many of its run's passed */
    struct run_program program; /* NULLs where it is unknown */
    double core_hours;
};

struct census {
    const struct lexicon *lexicon;
    const struct run **runs; /* those with incidents first */
    size_t run_count;
    size_t troubled_count;
    struct census_incident *incidents; /* run after run */
    size_t incident_count;
};

/* Lives in arena, and refers to catalog. */
struct census census_take(const struct catalog *catalog,
                          const struct filter *filter, struct arena *arena);

/* What it has cost up to live_ms, which is as in a filter. */
double census_core_hours(const struct run_incident *incident, int64_t live_ms);

#endif
