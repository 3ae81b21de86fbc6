/* wait.h - what one thread of a rank waits for, by its board. Pure functions of
 * a board that has passed snapshot_tidy(); results lie in the arena. */
#ifndef AGENT_WAIT_H
#define AGENT_WAIT_H

#include "agent/calls/operation.h"

enum {
    WAIT_MAX_PENDING = 256,
    WAIT_MAX_RECENT = 8,
};

/* These set neither ranks, held_ms nor threaded. */

Pb__Wait *wait_in_call(struct arena *arena, const struct board *board,
                       const struct board_thread *thread);

/* The thread's latest polls, that many, belong to its present loop. */
Pb__Wait *wait_in_loop(struct arena *arena, const struct board *board,
                       const struct board_thread *thread, uint64_t polls);

/* For a rank with no thread in a call. thread may be NULL. */
Pb__Wait *wait_outside(struct arena *arena, const struct board *board,
                       const struct board_thread *thread);

/* Leaves wait at most that many operations, which must be 1 or more, and marks
 * what is lost: by more_pending, and by an opaque need. */
void wait_cut(struct arena *arena, Pb__Wait *wait, size_t most);

#endif
