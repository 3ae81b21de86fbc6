/* retention.h - keeps a store bounded. Ended jobs go, the earliest end first,
 * and leave daily totals behind. Time is an argument. */
#ifndef COMMON_RETENTION_H
#define COMMON_RETENTION_H

#include "common/store/store.h"

#define RETENTION_JOBS_PER_STEP 50

/* The totals' own bounds. A day's further signatures are counted under ''. */
#define RETENTION_TOTALS_DAYS 1830
#define RETENTION_SIGNATURES_PER_DAY 32

struct retention {
    int64_t max_age_ms; /* since a job's end */
    int64_t max_bytes;
};

/* Does a little of what is due, so that other writes need not wait. now_ms is
 * since 1970. Returns 1 if more is due, 0 if not, or -1. */
int retention_step(struct store *store, const struct retention *limits,
                   int64_t now_ms, struct error *err);

#endif
