/* timesheet.h - how one rank has lately spent its time. Pure functions.
 *
 * What counts is a rank's own time: that outside communication calls, less its
 * waits for a CPU. It is the same for ranks with the same work, however the
 * scheduler treats them. */
#ifndef AGENT_TIMESHEET_H
#define AGENT_TIMESHEET_H

#include "common/stack/spots.h"

/* Samples that fade are worth more than the sum of their weights: up to twice
 * that, once there are old ones. */
#define TIMESHEET_TICK_WORTH 1.5

/* Start from {0}. Times are in any one unit. */
struct timesheet {
    uint32_t rank;
    /* The scheduler's figures for the thread that calls MPI. */
    double span;
    double run;
    double queued;
    /* The probe's. */
    double counted_span;
    double counted_inside;
    /* Samples, evenly over CPU time. */
    double ticks;
    double ticks_outside;
    /* Looks that found the thread blocked. */
    double naps;
    double naps_outside;
    struct spots spots;
    bool ahead; /* of its node's other ranks; loads.c keeps it */
};

/* Shares of the wall-clock time. */
struct estimate {
    bool known;
    bool counted;
    bool thin; /* too few samples to set one rank apart from others */
    double outside;
    double own;
    double deviation; /* of own, by chance */
    double slack;     /* of own, which no number of ranks averages out */
    double queued;
};

/* Weighs the past down by factor. */
void timesheet_age(struct timesheet *sheet, double factor);

void timesheet_add_nap(struct timesheet *sheet, bool outside);

void timesheet_add_spot(struct timesheet *sheet, uint32_t id,
                        Pb__Pursuit pursuit, const char *name);

/* Whether samples would add to what the probe tells. */
bool timesheet_needs_samples(const struct timesheet *sheet);

struct estimate timesheet_estimate(const struct timesheet *sheet);

#endif
