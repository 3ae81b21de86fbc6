/* gauge.h - takes the measurements for one rank's timesheet. */
#ifndef AGENT_GAUGE_H
#define AGENT_GAUGE_H

#include "agent/balance/timesheet.h"
#include "agent/watch/rank.h"

#define GAUGE_MAX_TICKS 16

/* Start from {0}, and end with gauge_stop(). */
struct gauge {
    struct timesheet sheet;
    pid_t tid;       /* of the thread that is measured */
    int64_t read_ms; /* 0 if there is no reading to go on from */
    struct proc_schedstat times;
    bool has_totals;
    struct tap_totals totals;
    struct ticker *ticker; /* or NULL */
};

/* Books the scheduler's and the probe's figures since the last reading. */
void gauge_read(struct gauge *gauge, const struct rank *rank);

/* After a reading: has about ticks samples taken over the next span_ms. */
void gauge_start(struct gauge *gauge, unsigned ticks, int64_t span_ms);

/* Books those samples, and a look at the thread if it is blocked. */
void gauge_collect(struct gauge *gauge, struct rank *rank, struct lens *lens);

/* Drops the samples under way, and the time until the next reading. */
void gauge_stop(struct gauge *gauge);

#endif
