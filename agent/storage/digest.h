/* digest.h - a report's stalls: alike ones merged, and a bounded number. */
#ifndef AGENT_DIGEST_H
#define AGENT_DIGEST_H

#include "common/base/arena.h"
#include "wire.pb-c.h"

#define DIGEST_MAX_STALLS 32

/* Each of stalls is one thread's, and lives in arena, as the result does. Sets
 * the report's stalls and io_ranks. */
void digest_stalls(Pb__Stall *const *stalls, size_t count, Pb__Report *report,
                   struct arena *arena);

#endif
