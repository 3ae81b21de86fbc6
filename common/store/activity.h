/* activity.h - jobs' activity over time. store_put() writes it, from a member
 * "activity" that no report has outside the daemon. */
#ifndef COMMON_STORE_ACTIVITY_H
#define COMMON_STORE_ACTIVITY_H

#include "common/store/store.h"

/* The caller owns each result, which is NULL on failure. */

/* That member as it was put, or JSON null if none was or it is damaged. */
json_t *store_get_packed_activity(struct store *store, int64_t serial,
                                  struct error *err);

/* The "activity" of report.schema.json, for the job with the "cluster", "id",
 * "uid" and "attempt" that key has. JSON null if there is no such job. */
json_t *store_get_activity(struct store *store, const json_t *key,
                           struct error *err);

#endif
