#include "probe/requests.h"

_Static_assert(1 << REQUESTS_BITS == BOARD_REQUESTS, "one entry for each");

struct request requests[1 << REQUESTS_BITS];

/* An entry with the same handle is of a request that ended unseen. */
static struct request *claim(word handle)
{
    for (unsigned i = 0; i < REQUESTS_REACH; i++) {
        struct request *request = requests_near(handle, i);
        bool held = __atomic_load_n(&request->held, __ATOMIC_ACQUIRE);
        word seen = __atomic_load_n(&request->handle, __ATOMIC_ACQUIRE);

        if (seen == handle && !held)
            return request;
        if (!seen &&
            __atomic_compare_exchange_n(&request->handle, &seen, handle, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return request;
    }
    return NULL;
}

void requests_add(word handle, struct board_operation operation,
                  bool persistent)
{
    struct request *request;
    uint16_t call = operation.call;

    if (requests_is_void(handle))
        return;
    request = claim(handle);
    if (!request) {
        publish_flag(BOARD_MORE_REQUESTS);
        return;
    }
    /* Places are given out in order, so the agent has few to read. */
    if (UNLIKELY(!request->on_board)) {
        request->index =
            __atomic_fetch_add(&board->request_count, 1, __ATOMIC_RELAXED);
        request->on_board = &board->requests[request->index].operation;
    }
    request->planned_call = persistent ? call : 0;
    PUBLISH(request->on_board->call, 0);
    request->on_board->communicator = operation.communicator;
    request->on_board->peer = operation.peer;
    request->on_board->tag = operation.tag;
    request->on_board->sequence = operation.sequence;
    PUBLISH(request->on_board->call, persistent ? 0 : call);
}

void requests_activate(word handle)
{
    struct request *request = requests_find(handle);

    if (request && request->planned_call)
        PUBLISH(request->on_board->call, request->planned_call);
    else
        publish_flag(BOARD_MORE_REQUESTS);
}

void requests_orphan(uint16_t communicator)
{
    uint32_t count = __atomic_load_n(&board->request_count, __ATOMIC_RELAXED);

    for (uint32_t i = 0; i < count; i++)
        operation_orphan(&board->requests[i].operation, communicator);
}
