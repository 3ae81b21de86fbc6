/* waits.h - merges the waits of a node's ranks, within a limit on their size.
 * Pure functions. */
#ifndef AGENT_WAITS_H
#define AGENT_WAITS_H

#include "agent/calls/wait.h"

/* Of all waits together, encoded. */
#define WAITS_MAX_BYTES (1 << 20)

struct waits;

/* At most rank_count ranks will come. Waits that have lasted for long_ms are
 * not merged with much shorter ones. */
struct waits *waits_create(struct arena *arena, size_t rank_count,
                           int64_t long_ms);

/* Copies one rank's waits, which it may cut in scratch. Ranks come in rising
 * order. Returns false, with none added, if there is no room left for them. */
bool waits_add(struct waits *waits, uint32_t rank, Pb__Wait *const *list,
               size_t count, struct arena *scratch);

/* Sets the waits of calls. It must be called, and is the last call. */
void waits_finish(struct waits *waits, Pb__Calls *calls);

#endif
