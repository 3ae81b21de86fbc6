/* concern.h - a fault that a world can have while its calls go on returning.
 *
 * A concern follows the reports, and says whether its fault is present. When it
 * is, two rounds of stacks are taken without stopping any rank, and it makes a
 * diagnosis of them. A hang of the whole world comes before any concern. Like
 * the detector, a concern reads no clock and does no I/O. */
#ifndef DAEMON_CONCERN_H
#define DAEMON_CONCERN_H

#include "common/config/config.h"
#include "common/verdict/diagnose.h"
#include "daemon/detect/survey.h"

enum presence {
    FAULT_UNSURE, /* nothing opens, and nothing resolves */
    FAULT_ABSENT,
    FAULT_PRESENT,
};

struct opinion {
    enum presence presence;
    int64_t since_ms; /* when the fault began */
    uint64_t key;     /* changes when it needs a new diagnosis */
};

struct concern {
    /* A hang that follows this fault has the same cause, and is the same
     * incident. Otherwise the hang resolves it, and opens another. */
    bool grows_into_hang;
    /* Of its incidents. It ends with NULL. */
    const char *const *kinds;

    /* config outlives the state, and a reload changes it in place. */
    void *(*create)(const struct detect_config *config);
    void (*destroy)(void *state);
    /* Each report that the roster has taken. node lives as long as the state.
     * The cost must not grow with the number of nodes. */
    void (*take)(void *state, const struct node *node, const Pb__Report *report,
                 int64_t now_ms);
    /* A few times a second, and also while the world is paused or hung. A
     * declared phase is a pause, in which FAULT_ABSENT still resolves. */
    struct opinion (*judge)(void *state, struct roster *roster,
                            const struct survey *survey, int64_t now_ms);
    /* As diagnose(), of the second round. That began when the first was
     * complete, and apart_ms is the time from the first's beginning to the
     * second's end. NULL if the stacks do not bear the opinion out. The warden
     * adds the member "calls_return". */
    json_t *(*diagnose)(void *state, const struct evidence *evidence,
                        int64_t apart_ms);
};

/* The gravest first. It ends with NULL. */
extern const struct concern *const all_concerns[];

#endif
