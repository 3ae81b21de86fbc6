/* sieve.h - which of a catalog's runs and incidents pass a filter. */
#ifndef COMMON_SIEVE_H
#define COMMON_SIEVE_H

#include "common/store/history/catalog.h"
#include "common/store/history/filter.h"

struct sieve;

/* Lives in arena, and refers to the other two. */
struct sieve *sieve_create(const struct catalog *catalog,
                           const struct filter *filter, struct arena *arena);

/* Whether it was under way in the period, whatever its incidents. */
bool sieve_has_run(struct sieve *sieve, const struct run *run);

/* The same, but a filter on kinds or signatures wants such an incident in the
 * period instead. */
bool sieve_matches_run(struct sieve *sieve, const struct run *run);

bool sieve_has_incident(struct sieve *sieve,
                        const struct run_incident *incident);

#endif
