/* groups.h - the rows of the lists that are drawn from a census. */
#ifndef COMMON_GROUPS_H
#define COMMON_GROUPS_H

#include "common/store/history/census.h"

/* The rows from skip on, up to the filter's limit, in an array that the caller
 * owns. Sets *total to the number of all. */
typedef json_t *groups_fn(const struct census *census,
                          const struct filter *filter, size_t skip,
                          size_t *total);

/* A row lacks "summary", and "job" in "latest". */
groups_fn groups_of_signatures;

/* Only those of the filter's nodes, but judged among all of the census. */
groups_fn groups_of_nodes;

/* The "pattern" of a signature's row. With unsure, "of_runs" may be too low. */
const char *groups_pattern(struct arena *arena, const json_t *row, bool unsure);

/* To four decimals, and as a time. */
json_t *groups_real(double value);
json_t *groups_time(int64_t wall_ms);

#endif
