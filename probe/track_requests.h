/* track_requests.h - the calls that start, await, cancel and free requests. */
#ifndef PROBE_TRACK_REQUESTS_H
#define PROBE_TRACK_REQUESTS_H

#include "probe/requests.h"
#include "probe/track.h"

HOT_INLINE int track_activate(struct invocation *in)
{
    bool one = in->call.shape == SHAPE_START_ONE;
    int count = one ? 1 : (int)in->arguments[1];
    const void *handles = call_pointer(in, one ? 1 : 2);
    int status = thread_call(in, track_operation(in));

    if (status != ABI_SUCCESS) {
        publish_flag(BOARD_MORE_REQUESTS); /* Some may have started. */
        return status;
    }
    for (int i = 0; i < count; i++)
        requests_activate(abi_handle_at(handles, i));
    return status;
}

/* Whether the call takes one request. Then the compiler can drop the loops. */
HOT_INLINE bool is_single(const struct invocation *in)
{
    return in->call.shape == SHAPE_WAIT_ONE || in->call.shape == SHAPE_TEST_ONE;
}

/* Lists the active ones in the slot. Returns how many those are. */
HOT_INLINE uint32_t hold(const struct invocation *in, const void *handles,
                         int count, struct request **held)
{
    uint32_t active = 0;

    for (int i = 0; LIKELY(handles) && i < count; i++) {
        word handle = abi_handle_at(handles, i);
        uint16_t index = BOARD_NO_INDEX;
        struct request *request;

        if (requests_is_void(handle))
            continue;
        request = requests_find(handle);
        if (LIKELY(request)) {
            __atomic_store_n(&request->key, REQUESTS_HELD, __ATOMIC_RELAXED);
            request->handle = handle;
            if (!is_single(in)) {
                request->position = i;
                request->next_held = *held;
            }
            *held = request;
            if (UNLIKELY(!request->on_board->call))
                continue;
            index = request->index;
        }
        if (LIKELY(active < BOARD_AWAITED))
            in->slot->awaited[active] = index;
        active++;
    }
    return active;
}

static inline void deactivate(const void *handles, int count, int position)
{
    struct request *request =
        position >= 0 && position < count
            ? requests_find(abi_handle_at(handles, position))
            : NULL;

    if (request && request->planned_call)
        PUBLISH(request->on_board->call, 0);
}

/* A persistent request keeps its handle, so the call's results must tell. */
HOT_INLINE void deactivate_chosen(const struct invocation *in,
                                  const void *handles, int count)
{
    const int *third = call_pointer(in, 3);

    if (in->call.shape == SHAPE_WAIT_ANY || in->call.shape == SHAPE_TEST_ANY) {
        deactivate(handles, count, *third);
        return;
    }
    for (int i = 0; i < *third; i++)
        deactivate(handles, count, ((int *)call_pointer(in, 4))[i]);
}

/* Returns whether any that remains is persistent. */
HOT_INLINE bool release(const struct invocation *in, struct request *held,
                        const void *handles, bool all_complete)
{
    bool persistent = false;

    for (struct request *next; held; held = next) {
        int position = is_single(in) ? 0 : held->position;

        next = is_single(in) ? NULL : held->next_held;
        if (abi_handle_at(handles, position) != held->handle) {
            requests_remove(held);
            continue;
        }
        if (all_complete)
            PUBLISH(held->on_board->call, 0);
        persistent |= held->planned_call != 0;
        PUBLISH(held->key, held->handle);
    }
    return persistent;
}

/* The ring has one place for a poll, so each of its requests gets a chance. */
HOT_INLINE const struct board_operation *polled(const struct invocation *in,
                                                const struct request *held)
{
    const struct board_thread *slot = in->slot;
    uint32_t listed = slot->awaited_count;
    uint16_t index;

    if (is_single(in))
        return LIKELY(held) ? held->on_board : &slot->current;
    if (listed > BOARD_AWAITED)
        listed = BOARD_AWAITED;
    index = slot->awaited[abi_hash(slot->empty_polls, 16) * listed >> 16];
    return index == BOARD_NO_INDEX ? &slot->current
                                   : &board->requests[index].operation;
}

HOT_INLINE int await(struct invocation *in, const void *handles, int count)
{
    struct board_operation operation = {in->call.id, BOARD_NO_INDEX, BOARD_NONE,
                                        BOARD_NONE, 0};
    struct board_thread *slot = in->slot;
    bool polls = call_manner(in) == BOARD_POLLS;
    bool needs_all = call_kind(in) == BOARD_AWAIT_ALL;
    struct request *held = NULL;
    uint32_t active;
    bool succeeded;
    int status;

    if (!polls)
        thread_clear(slot);
    active = hold(in, handles, count, &held);
    /* Testing what is complete already is neither progress nor a wait. */
    if (polls && UNLIKELY(!active)) {
        status = call_next(in);
        release(in, held, handles, false);
        return status;
    }
    slot->awaited_count = active;
    thread_enter(in, operation);
    status = call_next(in);
    if (polls && LIKELY(!track_found(in, status))) {
        thread_miss(slot, polled(in, held));
        release(in, held, handles, false);
        return thread_leave(slot, status);
    }
    thread_complete(in);
    succeeded = status == ABI_SUCCESS;
    if (release(in, held, handles, succeeded && needs_all) && succeeded &&
        !needs_all)
        deactivate_chosen(in, handles, count);
    return thread_leave(slot, status);
}

HOT_INLINE int track_await_one(struct invocation *in)
{
    return await(in, call_pointer(in, 1), 1);
}

HOT_INLINE int track_await_many(struct invocation *in)
{
    return await(in, call_pointer(in, 2), (int)in->arguments[1]);
}

/* Both architectures keep an int in the first half of a word. */
HOT_INLINE int track_peek(struct invocation *in)
{
    union {
        word wide;
        uint32_t narrow;
    } handle = {in->arguments[1]};

    return await(in, &handle, 1);
}

HOT_INLINE struct request *named_request(const struct invocation *in)
{
    const void *handle = call_pointer(in, 1);

    return handle ? requests_find(abi_handle_at(handle, 0)) : NULL;
}

/* Whether it still needs its peer is not known from here on. */
HOT_INLINE int track_cancel(struct invocation *in)
{
    struct request *request = named_request(in);

    if (request && request->on_board->call)
        PUBLISH(request->on_board->call, CALL_Cancel);
    return track_plain(in);
}

HOT_INLINE int track_free_request(struct invocation *in)
{
    struct request *request = named_request(in);

    if (request) {
        uint16_t call = request->on_board->call;

        /* It goes on, and nobody will learn when it ends. */
        if (call && call != CALL_Cancel)
            publish_flag(BOARD_MORE_REQUESTS);
        requests_remove(request);
    }
    return track_plain(in);
}

#endif
