/* requests.h - the board's requests, by their handles. It takes no lock: MPI
 * lets only one thread at a time use a request. */
#ifndef PROBE_REQUESTS_H
#define PROBE_REQUESTS_H

#include "probe/abi.h"
#include "probe/publish.h"

enum {
    REQUESTS_BITS = 12,
    REQUESTS_REACH = 32, /* how far from its hash a handle may lie */
};

/* A call that may free a request holds it, so that another thread which gets
 * the same handle meanwhile does not find it. */
#define REQUESTS_HELD UINTPTR_MAX

struct request {
    word key; /* its handle, REQUESTS_HELD, or 0 if the entry is free */
    struct board_operation *on_board; /* its own for good, from its first use */
    uint16_t index;                   /* of that */
    uint16_t planned_call;            /* of a persistent request; else 0 */
    /* The holder's */
    int position; /* in its array */
    word handle;
    struct request *next_held;
};

INTERNAL struct request requests[1 << REQUESTS_BITS];

/* An entry for a new request, with a place on the board. If there is none, it
 * sets BOARD_MORE_REQUESTS and returns NULL. */
struct request *requests_claim(word handle);

void requests_activate(word handle);

/* Takes a communicator out of all requests. */
void requests_orphan(uint16_t communicator);

/* Whether the handle is null, or one that all complete requests share. */
HOT_INLINE bool requests_is_void(word handle)
{
    return handle == abi.no_request || (handle & abi.done_mask) == abi.done;
}

HOT_INLINE struct request *requests_near(word handle, unsigned distance)
{
    return &requests[(abi_hash(handle, REQUESTS_BITS) + distance) %
                     (1 << REQUESTS_BITS)];
}

HOT_INLINE bool requests_is_at(const struct request *request, word handle)
{
    return __atomic_load_n(&request->key, __ATOMIC_ACQUIRE) == handle;
}

/* NULL if it is not known, or held. */
HOT_INLINE struct request *requests_find(word handle)
{
    struct request *request = requests_near(handle, 0);

    if (UNLIKELY(!handle))
        return NULL;
    if (LIKELY(requests_is_at(request, handle)))
        return request;
    for (unsigned i = 1; i < REQUESTS_REACH; i++) {
        if (++request == requests + (1 << REQUESTS_BITS))
            request = requests;
        if (requests_is_at(request, handle))
            return request;
    }
    return NULL;
}

HOT_INLINE void requests_remove(struct request *request)
{
    PUBLISH(request->on_board->call, 0);
    PUBLISH(request->key, 0);
}

/* Publishes it, unless it is persistent: then requests_activate() does. */
HOT_INLINE void requests_add(word handle,
                             const struct board_operation *operation,
                             bool persistent)
{
    struct request *request = requests_near(handle, 0);

    if (requests_is_void(handle))
        return;
    if (LIKELY(!(board->flags & BOARD_MULTIPLE)) && LIKELY(!request->key) &&
        LIKELY(request->on_board))
        request->key = handle;
    else if (!(request = requests_claim(handle)))
        return;
    if (persistent) {
        struct board_operation plan = *operation;

        request->planned_call = plan.call;
        plan.call = 0;
        operation_store(request->on_board, plan);
    } else {
        request->planned_call = 0;
        operation_copy(request->on_board, operation);
    }
}

#endif
