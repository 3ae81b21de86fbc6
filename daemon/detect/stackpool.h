/* stackpool.h - one copy of each stack that a round's answers hold. Most of a
 * large world's nodes answer with the same few. */
#ifndef DAEMON_STACKPOOL_H
#define DAEMON_STACKPOOL_H

#include "common/base/arena.h"
#include "wire.pb-c.h"

/* Start from {0}. */
struct stackpool {
    struct arena *arena;
    struct pooled_stack *stacks;
};

/* Empties pool. No copy that it has made may be read afterwards. */
void stackpool_clear(struct stackpool *pool);

/* As codec_copy(), but the frames of its groups and threads are the pool's. */
const Pb__Report *stackpool_copy(struct stackpool *pool, struct arena *arena,
                                 const Pb__Report *report);

#endif
