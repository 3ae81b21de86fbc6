#include "probe/requests.h"

_Static_assert(1 << REQUESTS_BITS == BOARD_REQUESTS, "one entry for each");

struct request requests[1 << REQUESTS_BITS];

/* An entry with the same handle is of a request that ended unseen. */
static struct request *claim(word handle)
{
    for (unsigned i = 0; i < REQUESTS_REACH; i++) {
        struct request *request = requests_near(handle, i);
        word seen = __atomic_load_n(&request->key, __ATOMIC_ACQUIRE);

        if (seen == handle)
            return request;
        if (!seen &&
            __atomic_compare_exchange_n(&request->key, &seen, handle, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return request;
    }
    return NULL;
}

struct request *requests_claim(word handle)
{
    struct request *request = claim(handle);

    if (!request) {
        publish_flag(BOARD_MORE_REQUESTS);
    } else if (!request->on_board) {
        /* Places are given out in order, so the agent has few to read. */
        request->index =
            __atomic_fetch_add(&board->request_count, 1, __ATOMIC_RELAXED);
        request->on_board = &board->requests[request->index].operation;
    }
    return request;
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
