/* stance.h - a rank's state, from all that is known of its threads and
 * children. A pure function. */
#ifndef AGENT_STANCE_H
#define AGENT_STANCE_H

#include "agent/watch/rank.h"

struct stance {
    Pb__State state;
    const struct thread *thread; /* the one that tells most, or NULL */
    /* Nothing in the rank can move the world on, and a tripwire or the probe
     * would show it if a call returned. */
    bool blocked;
    /* If blocked: since when a return would have shown. 0 if the probe shows
     * all of its calls, and INT64_MAX if it is in none and not stopped. */
    int64_t watched_ms;
    bool computes; /* some thread, child or call is at work */
    bool starved;  /* if there are samples: some thread has yielded too few */
    bool starting;
};

/* What was seen before fresh_ms no longer counts. */
struct stance stance_of(const struct rank *rank, int64_t fresh_ms);

Pb__State stance_state_of(enum activity activity);

#endif
