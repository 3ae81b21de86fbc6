/* catalog.h - all of a store's runs, kept in memory from one question to the
 * next. The table job_changes tells which of them to read again. */
#ifndef COMMON_CATALOG_H
#define COMMON_CATALOG_H

#include "common/store/history/run.h"

/* Callers may read it. */
struct catalog {
    struct run **runs; /* by serial */
    size_t run_count;
    size_t incident_count;
    struct lexicon lexicon;
    bool filled;
    int64_t change;     /* the latest that it has taken in */
    size_t first_names; /* how many it had when it was filled */
};

/* The store's own catalog, as of the open transaction. It lasts until the next
 * call. Returns NULL on failure, with the bare cause in err. */
const struct catalog *catalog_of(struct store *store, struct error *err);

/* Accepts NULL. */
void catalog_destroy(struct catalog *catalog);

#endif
