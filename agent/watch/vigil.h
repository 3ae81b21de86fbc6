/* vigil.h - keeps watch on a world's local ranks, with as few looks as will do.
 *
 * A hang spreads, so while the world advances two scouts show that it does.
 * Once they go still, every rank is watched. */
#ifndef AGENT_VIGIL_H
#define AGENT_VIGIL_H

#include "agent/watch/habit.h"
#include "agent/watch/look.h"
#include "agent/watch/rota.h"
#include "agent/watch/stillness.h"
#include "common/config/config.h"

/* Its owner sets up the first four members, and starts the rest as zeros. */
struct vigil {
    const struct config *config;
    struct lens lens;
    struct roster roster;
    struct stillness still;
    struct rota rota;
    struct habit habit;
    bool watches_all;
    bool rests; /* the last look was at a share of all, in turn */
    bool uses_mpi;
    bool counted;  /* every rank that lives, or lived last, has a board */
    bool outdated; /* the counters have moved since the ranks were seen */
};

/* The looks of one interval, which take some time. */
void vigil_keep(struct vigil *vigil);

/* Reads every rank's state, tripwires and counters, and takes no stack. */
void vigil_refresh(struct vigil *vigil);

/* After that, looks at every rank. */
void vigil_watch_all(struct vigil *vigil, enum look_depth depth);

/* Reads only the tripwires and the counters, and moves the clocks on. */
void vigil_check_again(struct vigil *vigil);

/* What was seen before then no longer counts. It is counted from when the look
 * began, as a large one takes its time. */
int64_t vigil_fresh_since(const struct vigil *vigil, int64_t began_ms);

#endif
