/* abi.h - what differs between the MPIs that the probe knows. */
#ifndef PROBE_ABI_H
#define PROBE_ABI_H

#include "probe/scope.h"

enum {
    ABI_SUCCESS = 0,
    ABI_THREAD_MULTIPLE = 3,
};

/* The functions are the library's own, which no tool sees. */
struct abi {
    bool wide; /* handles are pointers, as in Open MPI; else ints */
    word mask; /* of a handle's bits in a word */
    int any_source;
    int no_process;
    word world, self, no_communicator;
    word no_request;
    /* Requests that are complete from the start share the handles that equal
     * done under done_mask. */
    word done, done_mask;

    int (*query_thread)(int *level);
    int (*comm_rank)(word communicator, int *rank);
    int (*comm_size)(word communicator, int *size);
    int (*comm_test_inter)(word communicator, int *is_inter);
    int (*comm_group)(word communicator, void *group);
    int (*comm_remote_group)(word communicator, void *group);
    int (*group_size)(word group, int *size);
    int (*group_translate_ranks)(word from, int count, const int *ranks,
                                 word to, int *translated);
    int (*group_free)(void *group);
};

INTERNAL struct abi abi;

/* Before MPI_Init: whether the scope's MPI is a known one. If so, fills in abi
 * but for the handles. */
bool abi_recognize(const struct scope *scope);

/* After MPI_Init: fills in the handles. */
void abi_learn_handles(void);

HOT_INLINE word abi_handle_at(const void *array, int index)
{
    return abi.wide ? ((const word *)array)[index]
                    : ((const uint32_t *)array)[index];
}

/* Of the lower half, which is the same in an argument as in its handle. */
HOT_INLINE unsigned abi_hash(word handle, int bits)
{
    return (uint32_t)handle * UINT32_C(0x9e3779b9) >> (32 - bits);
}

/* As the board has it. */
HOT_INLINE int32_t abi_peer(word argument)
{
    int peer = (int)argument;

    if (!UNLIKELY(peer < 0))
        return peer;
    if (peer == abi.any_source)
        return BOARD_ANY;
    return peer == abi.no_process ? BOARD_NONE : BOARD_UNKNOWN;
}

HOT_INLINE int32_t abi_tag(word argument)
{
    return (int)argument < 0 ? BOARD_ANY : (int)argument;
}

#endif
