/* rounds.h - two numbered looks at every node, the second begun after the
 * first is complete.
 *
 * Reports are taken at different moments, so they can all say "blocked" of a
 * world that never was. But if each node's watch is unbroken from its first
 * answer to its second, all ranks were blocked at once between the rounds. */
#ifndef DAEMON_ROUNDS_H
#define DAEMON_ROUNDS_H

#include "common/verdict/diagnose.h"
#include "daemon/detect/roster.h"

enum rounds_stage {
    ROUNDS_IDLE,
    ROUNDS_FIRST,
    ROUNDS_BETWEEN,
    ROUNDS_SECOND,
};

/* What the two rounds show, weakest first. */
enum rounds_proof {
    ROUNDS_NOTHING,
    ROUNDS_STILL,   /* the nodes that answered made no progress */
    ROUNDS_BLOCKED, /* every node answered, and all its ranks stayed blocked */
};

/* Start with all zero but the number, which rises with each round. */
struct rounds {
    enum rounds_stage stage;
    uint64_t number;
    int64_t first_ms; /* when the first round began */
    bool gentle;      /* as in a Round */
};

typedef void rounds_ask_fn(void *owner, const char *node, uint64_t number,
                           bool gentle);

void rounds_begin_first(struct rounds *rounds, struct roster *roster,
                        int64_t now_ms);

/* May be repeated: the first round's answers stay. */
void rounds_begin_second(struct rounds *rounds, struct roster *roster);

/* Keeps report, which the roster just took, if it answers the current round. */
void rounds_take(const struct rounds *rounds, struct roster *roster,
                 struct node *node, const Pb__Report *report);

/* Whether a round is under way that the node has yet to answer. */
bool rounds_await(const struct rounds *rounds, const struct node *node);

/* Asks the nodes that are due. Returns whether the round is complete: each
 * node has answered, ended, gone stale, or ignored it for half a minute. */
bool rounds_pursue(const struct rounds *rounds, struct roster *roster,
                   int64_t now_ms, rounds_ask_fn *ask, void *owner);

/* Both are for a complete second round. The evidence lives in arena and in the
 * roster, until the next round begins. It has the nodes that have been silent
 * for lost_ms too, and without a round it has only those and the ended ones. */
enum rounds_proof rounds_prove(const struct roster *roster, int64_t now_ms);
struct evidence rounds_evidence(const struct roster *roster, int64_t now_ms,
                                int64_t lost_ms, struct arena *arena);

/* What a node that has ended, or is lost, would answer. */
const Pb__Report *rounds_stand_in(const struct roster *roster,
                                  const struct node *node, struct arena *arena);

/* Goes back to idle, and frees the stacks. */
void rounds_end(struct rounds *rounds, struct roster *roster);

#endif
