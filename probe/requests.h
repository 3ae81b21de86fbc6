/* requests.h - the board's requests, by their handles. It takes no lock: MPI
 * lets only one thread at a time use a request. */
#ifndef PROBE_REQUESTS_H
#define PROBE_REQUESTS_H

#include "probe/abi.h"
#include "probe/publish.h"

enum {
    REQUESTS_BITS = 12,
    REQUESTS_REACH = 32,  /* how far from its hash a handle may lie */
    REQUESTS_LEAVING = 1, /* no handle, and not free yet */
};

struct request {
    word handle;                      /* 0 if the entry is free */
    struct board_operation *on_board; /* its own for good, from its first use */
    uint16_t index;                   /* of that */
    uint16_t planned_call;            /* of a persistent request; else 0 */
    /* A call that may free it holds it, so that another thread which gets the
     * same handle meanwhile does not find it. */
    bool held;
    int position; /* in the holder's array */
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
    /* In this order, since requests_remove() writes them in the other. */
    return !__atomic_load_n(&request->held, __ATOMIC_ACQUIRE) &&
           __atomic_load_n(&request->handle, __ATOMIC_ACQUIRE) == handle &&
           handle;
}

struct request *requests_search(word handle);

/* NULL if it is not known. */
HOT_INLINE struct request *requests_find(word handle)
{
    struct request *request = requests_near(handle, 0);

    return UNLIKELY(!requests_is_at(request, handle)) ? requests_search(handle)
                                                      : request;
}

HOT_INLINE void requests_remove(struct request *request)
{
    PUBLISH(request->on_board->call, 0);
    PUBLISH(request->handle, REQUESTS_LEAVING);
    PUBLISH(request->held, false);
    PUBLISH(request->handle, 0);
}

/* Publishes it, unless it is persistent: then requests_activate() does. */
HOT_INLINE void requests_add(word handle, struct board_operation operation,
                             bool persistent)
{
    struct request *request = requests_near(handle, 0);
    uint16_t call = operation.call;

    if (requests_is_void(handle))
        return;
    if (!UNLIKELY(board->flags & BOARD_MULTIPLE || request->handle ||
                  !request->on_board))
        request->handle = handle;
    else if (!(request = requests_claim(handle)))
        return;
    request->planned_call = persistent ? call : 0;
    operation.call = persistent ? 0 : call;
    operation_store(request->on_board, operation);
}

#endif
