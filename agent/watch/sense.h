/* sense.h - a source of facts about a world, beside its ranks' progress.
 *
 * A sense fills in its own members of each report, on the world's thread. It
 * must not block, other than in a worker or an errand under a deadline. */
#ifndef AGENT_SENSE_H
#define AGENT_SENSE_H

#include "agent/watch/roster.h"
#include "agent/watch/world.h"

/* It stays at one address for as long as the senses live. */
struct scene {
    const struct world_setup *setup;
    const struct sighting *sighting; /* without its members */
    struct lens *lens;
    const struct roster *roster;
    /* The world has gone still, and all of its threads have just been seen. */
    bool watches_all;
    /* Even so, most ranks were seen some time ago, as one of them computes. */
    bool rests;
    /* This report is the last: the world has ended, or the agent exits. */
    bool last;
    int64_t fresh_ms; /* what was seen before then no longer counts */
};

struct sense {
    /* Both are NULL for a sense without state. */
    void *(*create)(const struct scene *scene);
    void (*destroy)(void *state);
    /* report has its ranks, states and clocks, and has_round if it is an
     * answer. All that is added to it must be in arena. */
    void (*report)(void *state, const struct scene *scene, Pb__Report *report,
                   struct arena *arena);
};

/* In the order in which they are asked. It ends with NULL. */
extern const struct sense *const all_senses[];

#endif
