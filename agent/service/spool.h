/* spool.h - events that the daemon has yet to acknowledge, a file for each, so
 * that they outlast a restart of either side. Event-loop thread only. */
#ifndef AGENT_SPOOL_H
#define AGENT_SPOOL_H

#include <stdbool.h>

#include "common/base/arena.h"
#include "common/base/error.h"
#include "wire.pb-c.h"

/* Past either limit, the oldest events are dropped. */
#define SPOOL_MAX_EVENTS 4096
#define SPOOL_MAX_BYTES (8 << 20)

struct spool;

/* Creates directory if need be, and reads what an earlier agent left there.
 * Returns NULL on failure. */
struct spool *spool_open(const char *directory, struct error *err);

/* Accepts NULL. */
void spool_close(struct spool *spool);

/* Numbers event and keeps a copy. Returns false if that is in memory alone, as
 * when the disk is full. */
bool spool_add(struct spool *spool, Pb__Spooled *event);

/* Writes the events that are in memory alone. Returns whether none is left. */
bool spool_save_rest(struct spool *spool);

/* The first event whose number is above after, with its age; or NULL. */
Pb__Spooled *spool_next(const struct spool *spool, uint64_t after,
                        struct arena *arena);

void spool_remove(struct spool *spool, uint64_t number);

#endif
