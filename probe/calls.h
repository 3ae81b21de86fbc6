/* calls.h - the wrapped calls as data, and one call in flight. */
#ifndef PROBE_CALLS_H
#define PROBE_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "probe/board.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define HOT_INLINE static inline __attribute__((always_inline))

/* Spares each use a load from the table of addresses. */
#define INTERNAL extern __attribute__((visibility("hidden")))

/* Any argument of an MPI function. The upper half of an int is garbage. */
typedef uintptr_t word;
typedef int (*mpi_function)(word, word, word, word, word, word, word, word,
                            word, word, word, word, word);

/* SHAPE(name, kind, manner, tracker): how a call appears on the board, and the
 * function track_TRACKER that makes it. A call's result is its request if it
 * starts or plans something, its flag if it polls, or else its communicator.
 * A collective that need not wait for every member is opaque. */
#define SHAPES(SHAPE)                                                          \
    SHAPE(INIT, INIT, BLOCKS, init)                                            \
    SHAPE(FINALIZE, FINALIZE, BLOCKS, finalize)                                \
    SHAPE(ABORT, OPAQUE, BLOCKS, abort)                                        \
    SHAPE(SESSION, OPAQUE, BLOCKS, session)                                    \
    SHAPE(HANDLER, OPAQUE, BLOCKS, handler)                                    \
    SHAPE(OPAQUE, OPAQUE, BLOCKS, plain)                                       \
    SHAPE(FILE, OPAQUE, BLOCKS, plain)                                         \
    SHAPE(SEND, SEND, BLOCKS, plain)                                           \
    SHAPE(RECEIVE, RECEIVE, BLOCKS, plain)                                     \
    SHAPE(EXCHANGE, EXCHANGE, BLOCKS, exchange)                                \
    SHAPE(PROBE, RECEIVE, POLLS, poll)                                         \
    SHAPE(POLL, OPAQUE, POLLS, poll)                                           \
    SHAPE(START_SEND, SEND, STARTS, start)                                     \
    SHAPE(START_RECEIVE, RECEIVE, STARTS, start)                               \
    SHAPE(START_OPAQUE, OPAQUE, STARTS, start)                                 \
    SHAPE(PLAN_SEND, SEND, STARTS, plan)                                       \
    SHAPE(PLAN_RECEIVE, RECEIVE, STARTS, plan)                                 \
    SHAPE(PLAN_OPAQUE, OPAQUE, STARTS, plan)                                   \
    SHAPE(START_ONE, OPAQUE, STARTS, activate)                                 \
    SHAPE(START_ALL, OPAQUE, STARTS, activate)                                 \
    SHAPE(WAIT_ONE, AWAIT_ALL, BLOCKS, await_one)                              \
    SHAPE(WAIT_ALL, AWAIT_ALL, BLOCKS, await_many)                             \
    SHAPE(WAIT_ANY, AWAIT_ANY, BLOCKS, await_many)                             \
    SHAPE(WAIT_SOME, AWAIT_ANY, BLOCKS, await_many)                            \
    SHAPE(TEST_ONE, AWAIT_ALL, POLLS, await_one)                               \
    SHAPE(TEST_ALL, AWAIT_ALL, POLLS, await_many)                              \
    SHAPE(TEST_ANY, AWAIT_ANY, POLLS, await_many)                              \
    SHAPE(TEST_SOME, AWAIT_ANY, POLLS, await_many)                             \
    SHAPE(PEEK, AWAIT_ALL, POLLS, peek)                                        \
    SHAPE(CANCEL, OPAQUE, BLOCKS, cancel)                                      \
    SHAPE(FREE_REQUEST, OPAQUE, BLOCKS, free_request)                          \
    SHAPE(COLLECTIVE, COLLECTIVE, BLOCKS, collective)                          \
    SHAPE(OPEN_FILE, COLLECTIVE, BLOCKS, collective)                           \
    SHAPE(NEIGHBORS, OPAQUE, BLOCKS, collective)                               \
    SHAPE(START_COLLECTIVE, COLLECTIVE, STARTS, start_collective)              \
    SHAPE(START_NEIGHBORS, OPAQUE, STARTS, start_collective)                   \
    SHAPE(PLAN_COLLECTIVE, OPAQUE, STARTS, start_collective)                   \
    SHAPE(DUPLICATE, COLLECTIVE, BLOCKS, create)                               \
    SHAPE(START_DUPLICATE, COLLECTIVE, STARTS, create)                         \
    SHAPE(DERIVE, COLLECTIVE, BLOCKS, create)                                  \
    SHAPE(SUBSET, OPAQUE, BLOCKS, create)                                      \
    SHAPE(BRIDGE, OPAQUE, BLOCKS, create)                                      \
    SHAPE(CONNECT, OPAQUE, BLOCKS, create)                                     \
    SHAPE(NAME, OPAQUE, BLOCKS, name)                                          \
    SHAPE(FREE, OPAQUE, BLOCKS, free)

enum shape {
#define SHAPE(name, kind, manner, tracker) SHAPE_##name,
    SHAPES(SHAPE)
#undef SHAPE
};

enum call_id {
    CALL_NONE,
#define CALL(name, ...) CALL_##name,
#include "probe/calls.def"
#undef CALL
    CALL_COUNT
};

/* The symbols of one call. They count as the same call, since MPI_Bcast matches
 * MPI_Bcast_c. */
enum form {
    FORM_PROFILING = 1, /* PMPI_Send */
    FORM_LARGE = 2,     /* MPI_Send_c */
    FORM_EARLY = 4,     /* MPIX_Bcast_init */
    FORM_COUNT = 6,
};

/* How many words call_next() passes. */
#define CALL_WORDS(arity)                                                      \
    ((arity) <= 3 ? 3 : (arity) <= 6 ? 6 : (arity) == 7 ? 7 : 13)

/* A row of calls.def. */
struct call {
    uint16_t id;
    uint8_t arity;
    uint8_t shape;
    uint8_t communicator;
    uint8_t peer;
    uint8_t tag;
    uint8_t result;
};

struct invocation {
    struct call call;
    uint8_t form;
    /* It passed intercept_is_quick(), which found its communicator. */
    bool is_quick;
    uint16_t communicator;
    mpi_function next;
    struct board_thread *slot; /* the thread's, if the call is recorded */
    struct board_site site;    /* unless it is quick */
    /* From 1. Apart from the rest, which the compiler can then fold away. */
    word *arguments;
};

INTERNAL const struct board_call calls_described[CALL_COUNT];

#define SHAPE(name, kind, manner, tracker) BOARD_##kind,
HOT_INLINE enum board_kind call_kind(const struct invocation *in)
{
    static const uint8_t kinds[] = {SHAPES(SHAPE)};

    return kinds[in->call.shape];
}
#undef SHAPE

#define SHAPE(name, kind, manner, tracker) BOARD_##manner,
HOT_INLINE enum board_manner call_manner(const struct invocation *in)
{
    static const uint8_t manners[] = {SHAPES(SHAPE)};

    return manners[in->call.shape];
}
#undef SHAPE

/* Of the function that this is inlined in. */
HOT_INLINE void call_find_site(struct board_site *site)
{
    site->return_address = (word)__builtin_return_address(0);
    site->sp = (word)__builtin_dwarf_cfa();
    site->frame_pointer = *(word *)__builtin_frame_address(0);
}

/* A quick call looks only now, since it has no registers to spare. */
HOT_INLINE void call_store_site(const struct invocation *in,
                                struct board_site *site)
{
    if (in->is_quick)
        call_find_site(site);
    else
        *site = in->site;
}

HOT_INLINE void *call_pointer(const struct invocation *in, int position)
{
    return (void *)in->arguments[position];
}

/* Makes the real call. Both architectures let a caller pass more words than the
 * function takes. */
HOT_INLINE int call_next(const struct invocation *in)
{
    typedef int (*three)(word, word, word);
    typedef int (*six)(word, word, word, word, word, word);
    typedef int (*seven)(word, word, word, word, word, word, word);
    void (*next)(void) = (void (*)(void))in->next;
    const word *a = in->arguments;

    if (in->call.arity <= 3)
        return ((three)next)(a[1], a[2], a[3]);
    if (in->call.arity <= 6)
        return ((six)next)(a[1], a[2], a[3], a[4], a[5], a[6]);
    if (in->call.arity == 7)
        return ((seven)next)(a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
    return in->next(a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                    a[11], a[12], a[13]);
}

#endif
