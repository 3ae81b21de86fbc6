/* roster.h - the latest facts from each node of one world.
 *
 * Reports may come late, twice or out of order. Taking one costs the same
 * however many nodes there are. */
#ifndef DAEMON_ROSTER_H
#define DAEMON_ROSTER_H

#include <stdbool.h>
#include <uthash.h>

#include "common/rankset.h"
#include "daemon/detect/stackpool.h"

#define ROSTER_MAX_NODES 100000
#define ROSTER_PAST_INCARNATIONS 4

/* Before any event, and after all. Sums of a few do not overflow. */
#define LONG_AGO (-(INT64_C(1) << 56))
#define FOREVER (INT64_C(1) << 56)

#define STATE_BIT(name) (1U << PB__STATE__##name)

/* How far one incarnation has got. */
struct counters {
    uint64_t incarnation;
    uint64_t sequence;
    uint64_t progress;
    uint64_t watch;
    bool blocked;
};

/* A report's durations. */
struct ages {
    int64_t blocked_ms; /* every rank blocked, and no bytes moved */
    int64_t quiet_ms;   /* no progress, and no data moved */
    int64_t idle_ms;    /* quiet, and nothing computed */
    int64_t still_ms;   /* no progress */
    int64_t io_ms;      /* a rank stalled in file I/O; LONG_AGO if none is */
};

/* A node's part in the current rounds. rounds.c fills it in. */
struct answers {
    int asked; /* how often, in this round */
    int64_t ask_again_ms;
    bool has_first;
    bool first_complete; /* it had no unseen group */
    struct counters first;
    struct arena *arena; /* holds second; NULL without one */
    const Pb__Report *second;
};

struct node {
    char *name;
    int64_t received_ms;
    struct counters counters;
    struct counters past[ROSTER_PAST_INCARNATIONS]; /* the latest first */
    size_t past_count;
    struct ages ages;
    struct rankset ranks;
    char *ranks_text; /* as they were reported, or NULL */
    unsigned states;  /* STATE_BITs of its ranks; UNSEEN for those left out */
    uint64_t states_hash; /* of which rank is in which state */
    int64_t halted_ms;    /* when all of its live ranks were last stopped */
    Pb__Rung rung;
    bool unsampled; /* only a round can tell what its running threads do */
    bool paused;
    bool starting;
    bool ended;
    const Pb__Steps *steps; /* or NULL */
    struct arena *steps_arena;
    bool stepped; /* the latest report showed a new step */
    struct answers answers;
    UT_hash_handle hh;
};

/* Start with roster_init() and end with roster_clear(). Callers may read it. */
struct roster {
    struct node *nodes; /* a hash table by name */
    int64_t awake_ms;   /* since when we have been listening without a break */
    int64_t stale_after_ms;
    uint32_t size;
    int64_t paused_ms;    /* when a node last had a Pause */
    int64_t sheltered_ms; /* and a declared phase, within its length */
    bool bereaved; /* a rank has failed, so no phase shelters the world */
    bool uses_mpi;
    bool has_steps; /* some node has, or once had */
    bool elsewhere;
    struct rankset seen; /* read it through roster_seen() */
    bool seen_outdated;
    struct stackpool stacks; /* of the nodes' second answers */
};

#define ROSTER_FOREACH(roster, each)                                           \
    for (struct node * (each) = (roster)->nodes; (each);                       \
         (each) = (each)->hh.next)

void roster_init(struct roster *roster, int64_t stale_after_ms);
void roster_clear(struct roster *roster);

/* Returns the report's node, or NULL if the report is outdated or malformed or
 * the roster is full. Sets *moved_ms to the time of the progress that it shows,
 * or to LONG_AGO if it shows none that is new. */
struct node *roster_take(struct roster *roster, const char *name,
                         const Pb__Report *report, int64_t now_ms,
                         int64_t *moved_ms);

/* Adds a node that was known before the daemon's restart, as a stale one. */
void roster_expect(struct roster *roster, const char *name, int64_t now_ms);

/* The node's agent has no rank of this world, so all are gone. */
void roster_end_node(struct roster *roster, const char *name, int64_t now_ms);

/* For how long we have listened to the node in vain. 0 unless it is stale. */
int64_t roster_silence_ms(const struct roster *roster, const struct node *node,
                          int64_t now_ms);

/* The ranks that some node has reported, stale or not. */
const struct rankset *roster_seen(struct roster *roster);

/* Whether those are all of the world's ranks. */
bool roster_covers_world(struct roster *roster);

/* A node that has ended is never stale. */
bool roster_is_stale(const struct roster *roster, const struct node *node,
                     int64_t now_ms);

/* Whether one of its ranks is in a declared phase, within its length. */
bool roster_is_sheltered(const struct node *node);

#endif
