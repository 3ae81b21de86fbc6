/* publish.h - the process's one board. */
#ifndef PROBE_PUBLISH_H
#define PROBE_PUBLISH_H

#include "probe/calls.h"

/* What was written before is visible to whoever sees this value. */
#define PUBLISH(place, value)                                                  \
    __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
/* What is written next is not visible before what was written so far. */
#define PUBLISH_FENCE() __atomic_thread_fence(__ATOMIC_RELEASE)

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "see operation_half");
_Static_assert(offsetof(struct board, requests) % 8 == 0 &&
                   offsetof(struct board_thread, current) % 8 == 0,
               "an operation's halves are aligned");

/* NULL until it is made. It stays valid for good. */
INTERNAL struct board *board;
/* The library, as scopes name it, whose calls are recorded; else not any. */
INTERNAL const void *publish_library;

/* Returns whether there is a board now. A forked child loses it, and records
 * nothing. */
bool publish_create(void);

void publish_flag(enum board_flag flag);

/* Raises one of the board's counts to at least this. */
void publish_count(uint32_t *count, uint32_t at_least);

/* An operation is written as two words, the one with its call last. Anything
 * wider would stall when it is read back. */
typedef uint64_t __attribute__((may_alias)) operation_half;

HOT_INLINE void operation_store(struct board_operation *to,
                                struct board_operation from)
{
    operation_half *halves = (operation_half *)to;

    halves[1] = (uint32_t)from.tag | (uint64_t)from.sequence << 32;
    PUBLISH(halves[0], from.call | (uint32_t)from.communicator << 16 |
                           (uint64_t)(uint32_t)from.peer << 32);
}

HOT_INLINE void operation_copy(struct board_operation *to,
                               const struct board_operation *from)
{
    ((operation_half *)to)[1] = ((const operation_half *)from)[1];
    PUBLISH(*(operation_half *)to, *(const operation_half *)from);
}

/* Takes this communicator out of an operation that another thread may write. */
static inline void operation_orphan(struct board_operation *operation,
                                    uint16_t communicator)
{
    if (operation->communicator == communicator)
        __atomic_compare_exchange_n(&operation->communicator, &communicator,
                                    BOARD_NO_INDEX, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
}

#endif
