/* turns.h - merges the communicators of a node's ranks, within a limit on their
 * size. Pure functions of boards that have passed snapshot_tidy(). */
#ifndef AGENT_TURNS_H
#define AGENT_TURNS_H

#include "agent/calls/operation.h"

/* Of all communicators together, encoded. */
#define TURNS_MAX_BYTES (1 << 20)

struct turns;

struct turns *turns_create(struct arena *arena);

/* Adds the communicators of one rank. One that has no other member counts only
 * if a need of waits is on it. */
void turns_add(struct turns *turns, uint32_t rank, const struct board *board,
               Pb__Wait *const *waits, size_t wait_count);

/* Sets the communicators of calls. It must be called, and is the last call. */
void turns_finish(struct turns *turns, Pb__Calls *calls);

#endif
