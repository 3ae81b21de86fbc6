/* imbalance.h - whether a few ranks hold up the rest, by the loads that the
 * nodes report. Pure functions. */
#ifndef COMMON_IMBALANCE_H
#define COMMON_IMBALANCE_H

#include "common/config/config.h"
#include "common/rankset.h"
#include "common/stack/spots.h"
#include "common/verdict/diagnose.h"

/* A Pb__Load that has been checked. */
struct load {
    struct rankset ranks;
    double outside;
    double own;
    double margin;
    double queued;
    bool counted;
    bool apart;
    struct spots spots;
};

/* Start from {0}, and end with rankset_clear() of ranks. */
struct imbalance {
    struct rankset ranks; /* the slow ones; empty if there are none */
    bool clear;           /* large enough, and beyond the margins */
    bool counted;
    double slowdown;           /* their own time, over that of the others */
    double cost;               /* the share of the job's time */
    double waiting;            /* the share of the others' time */
    char work[SPOT_NAME_SIZE]; /* the function that they are mostly in */
    char call[SPOT_NAME_SIZE]; /* in which the others mostly wait */
};

/* The time over which a measurement fades to 1/e of its weight. */
int64_t imbalance_memory_ms(const struct detect_config *config);

/* Returns whether from makes sense. If so, the caller clears load's ranks. */
bool imbalance_read_load(struct load *load, const Pb__Load *from);

struct imbalance imbalance_weigh(const struct load *const *loads, size_t count);

/* straggler.c: as diagnose(). imbalance must have ranks. */
json_t *imbalance_diagnose(const struct imbalance *imbalance,
                           const struct evidence *evidence);

#endif
