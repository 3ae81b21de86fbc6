/* digest.h - keeps the tables job_digests and incident_digests in step with the
 * bodies. For the store's own modules, inside a transaction. The functions
 * that can fail return 0, or -1 with errno as store_put() sets it. */
#ifndef COMMON_DIGEST_H
#define COMMON_DIGEST_H

#include "common/store/store.h"

/* After report has been put as the job with that serial number. */
int digest_put(struct store *store, int64_t serial, const json_t *report,
               struct error *err);

/* For the jobs that an earlier release stored. */
int digest_catch_up(struct store *store, struct error *err);

/* 100 for each rank that loses all its time while the incident lasts. */
int64_t digest_idle_percent(const json_t *incident);

#endif
