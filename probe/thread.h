/* thread.h - the calling thread's place on the board. */
#ifndef PROBE_THREAD_H
#define PROBE_THREAD_H

#include "probe/publish.h"
#include "probe/scope.h"
#include "probe/tick.h"

struct thread {
    struct board_thread *slot; /* NULL before its first call */
    const struct scope *scope; /* the latest from which a call was recorded */
};

/* What a call had published when a callback interrupted it. */
struct thread_pause {
    struct board_thread slot;
};

/* This model makes no call to find it. */
INTERNAL __thread struct thread thread
    __attribute__((tls_model("initial-exec")));

/* Once, before the rest. Returns whether it worked. */
bool thread_prepare(void);

/* Gives the thread a slot until it ends: an unpublished one if the board is
 * full. Returns false if memory runs out too. Keeps errno. */
bool thread_enroll(void);

/* Shows the thread outside any call, and then inside that call again. */
void thread_pause(struct thread_pause *pause);
void thread_resume(const struct thread_pause *pause);

/* Brings entered_ns up to now. The clock ticks every few milliseconds, and each
 * tick is charged to whatever it falls in. So inside_ns is right on average,
 * however short the calls. Returns status, so that no register need keep it. */
int thread_catch_up(struct board_thread *slot, bool was_inside, int status);

/* Takes down the empty poll that may still be shown. A call that is no poll
 * does so before it writes anything to the slot. */
HOT_INLINE void thread_clear(struct board_thread *slot)
{
    if (UNLIKELY(slot->current.call))
        PUBLISH(slot->current.call, 0);
    PUBLISH_FENCE();
}

HOT_INLINE struct board_operation *thread_next_recent(struct board_thread *slot)
{
    return &slot->recent[slot->completed % BOARD_RECENT];
}

/* A message is delayed by work before its send or after its receive. So a send
 * goes into the ring afterwards, and a call that waits does so beforehand. */
HOT_INLINE bool thread_remembers_early(const struct invocation *in)
{
    return in->is_quick && call_manner(in) == BOARD_BLOCKS &&
           (call_kind(in) == BOARD_RECEIVE ||
            call_kind(in) == BOARD_AWAIT_ALL ||
            call_kind(in) == BOARD_AWAIT_ANY);
}

HOT_INLINE void thread_enter(const struct invocation *in,
                             struct board_operation operation)
{
    struct board_thread *slot = in->slot;

    if (!in->is_quick && tick_has_passed(slot->tick))
        thread_catch_up(slot, false, 0);
    call_store_site(in, &slot->site);
    slot->depth = 1;
    slot->shape = in->call.shape;
    slot->form = in->form;
    operation_store(&slot->current, operation);
    if (thread_remembers_early(in))
        operation_store(thread_next_recent(slot), operation);
}

/* The last thing that a call does. Returns status. */
HOT_INLINE int thread_leave(struct board_thread *slot, int status)
{
    slot->depth = 0;
    return tick_has_passed(slot->tick) ? thread_catch_up(slot, true, status)
                                       : status;
}

/* Returns where the call is remembered. */
HOT_INLINE const struct board_operation *
thread_complete(const struct invocation *in)
{
    struct board_thread *slot = in->slot;
    struct board_operation *recent = thread_next_recent(slot);
    uint64_t completed = slot->completed;

    if (!thread_remembers_early(in))
        operation_copy(recent, &slot->current);
    PUBLISH(slot->current.call, 0);
    PUBLISH(slot->completed, completed + 1);
    return recent;
}

HOT_INLINE void thread_miss(struct board_thread *slot,
                            const struct board_operation *polled)
{
    uint64_t empty_polls = slot->empty_polls;

    operation_copy(&slot->polled[empty_polls % BOARD_RECENT], polled);
    PUBLISH(slot->empty_polls, empty_polls + 1);
}

/* Shows and makes a call that is no poll, and leaves it shown. */
HOT_INLINE int thread_begin(const struct invocation *in,
                            struct board_operation operation)
{
    thread_clear(in->slot);
    thread_enter(in, operation);
    return call_next(in);
}

/* Makes and records a call that is no poll. */
HOT_INLINE int thread_call(const struct invocation *in,
                           struct board_operation operation)
{
    int status = thread_begin(in, operation);

    thread_complete(in);
    return thread_leave(in->slot, status);
}

#endif
