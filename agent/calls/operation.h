/* operation.h - from a board's terms to the wire's. Pure functions of a board
 * that has passed snapshot_tidy(); results lie in the arena. */
#ifndef AGENT_OPERATION_H
#define AGENT_OPERATION_H

#include "agent/calls/snapshot.h"
#include "common/base/arena.h"
#include "wire.pb-c.h"

/* For what is there, but cannot be told. call is copied. */
Pb__Operation *operation_opaque(struct arena *arena, const char *call);

/* Of an exchange, this is the send. NULL if it needs nobody, as when its peer
 * is MPI_PROC_NULL. */
Pb__Operation *operation_of(struct arena *arena, const struct board *board,
                            const struct board_operation *operation);

/* The receive of the exchange that thread is in, or NULL likewise. */
Pb__Operation *operation_of_source(struct arena *arena,
                                   const struct board *board,
                                   const struct board_thread *thread);

/* Whether its peer is the other end, and not a root. */
bool operation_has_partner(const Pb__Operation *operation);

/* Of all but its partner. */
uint64_t operation_hash(uint64_t hash, const Pb__Operation *operation);

bool operation_equal(const Pb__Operation *a, const Pb__Operation *b);

#endif
