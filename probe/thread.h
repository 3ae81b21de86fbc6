/* thread.h - the calling thread's place on the board. */
#ifndef PROBE_THREAD_H
#define PROBE_THREAD_H

#include "probe/publish.h"
#include "probe/tick.h"

struct thread {
    struct board_thread *slot; /* NULL before its first call */
    /* Of the slot's entered_ns. 0 keeps the next call off the quick path, as it
     * must if there is no slot or nothing is recorded. */
    uint64_t tick;
    /* Of the innermost recorded call that it is inside */
    uint8_t shape;
    uint8_t form;
};

/* What a call had published when a callback interrupted it. */
struct thread_pause {
    struct thread thread;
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
 * however short the calls. */
__attribute__((cold)) void thread_catch_up(bool was_inside);

/* Takes down the empty poll that may still be shown. A call that is no poll
 * does so before it writes anything to the slot. */
HOT_INLINE void thread_clear(struct board_thread *slot)
{
    PUBLISH(slot->current.call, 0);
    PUBLISH_FENCE();
}

HOT_INLINE void thread_enter(struct board_thread *slot,
                             const struct invocation *in,
                             struct board_operation operation)
{
    if (!in->is_quick && tick_has_passed(thread.tick))
        thread_catch_up(false);
    thread.shape = in->call.shape;
    thread.form = in->form;
    slot->site.return_address = in->site.return_address;
    slot->site.sp = in->site.sp;
    slot->site.frame_pointer = in->site.frame_pointer;
    slot->depth = 1;
    operation_store(&slot->current, operation);
}

HOT_INLINE void thread_leave(struct board_thread *slot)
{
    slot->depth = 0;
    if (tick_has_passed(thread.tick))
        thread_catch_up(true);
}

HOT_INLINE void thread_complete(struct board_thread *slot)
{
    uint64_t completed = slot->completed;

    operation_copy(&slot->recent[completed % BOARD_RECENT], &slot->current);
    thread_clear(slot);
    PUBLISH(slot->completed, completed + 1);
    thread_leave(slot);
}

HOT_INLINE void thread_miss(struct board_thread *slot,
                            const struct board_operation *polled)
{
    uint64_t empty_polls = slot->empty_polls;

    operation_copy(&slot->polled[empty_polls % BOARD_RECENT], polled);
    PUBLISH(slot->empty_polls, empty_polls + 1);
    thread_leave(slot);
}

/* Makes and records a call that is no poll. */
HOT_INLINE int thread_call(const struct invocation *in,
                           struct board_operation operation)
{
    struct board_thread *slot = thread.slot;
    int status;

    thread_clear(slot);
    thread_enter(slot, in, operation);
    status = call_next(in);
    thread_complete(thread.slot);
    return status;
}

#endif
