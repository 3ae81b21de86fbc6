/* track.h - for each shape of call, the function that makes it and records it.
 *
 * Each returns what MPI returned. The thread has a slot, and is outside any
 * recorded call. Pointers are read only where MPI itself would read them. The
 * trackers of messages, requests and collectives are in headers of their own.
 */
#ifndef PROBE_TRACK_H
#define PROBE_TRACK_H

#include "probe/communicators.h"
#include "probe/thread.h"

/* track_life.c. The first and the last need neither a board nor a slot. */
int track_init(struct invocation *in);
int track_finalize(struct invocation *in);
int track_abort(struct invocation *in);
int track_session(struct invocation *in);

/* track_errors.c */
int track_handler(struct invocation *in);

HOT_INLINE struct board_operation track_operation(const struct invocation *in)
{
    const struct call *call = &in->call;
    const word *arguments = in->arguments;
    uint16_t communicator = BOARD_NO_INDEX;

    if (call->communicator)
        communicator = in->is_quick
                           ? in->communicator
                           : communicators_find(arguments[call->communicator]);
    return (struct board_operation){
        .call = call->id,
        .communicator = communicator,
        .peer = call->peer ? abi_peer(arguments[call->peer]) : BOARD_NONE,
        .tag = call->tag ? abi_tag(arguments[call->tag]) : BOARD_NONE,
    };
}

HOT_INLINE int track_plain(struct invocation *in)
{
    return thread_call(in, track_operation(in));
}

/* The handle that a successful call has stored. */
HOT_INLINE word track_result(const struct invocation *in)
{
    return abi_handle_at(call_pointer(in, in->call.result), 0);
}

/* Whether a poll found something. One without a flag never says so. */
HOT_INLINE bool track_found(const struct invocation *in, int status)
{
    return UNLIKELY(status != ABI_SUCCESS) ||
           (in->call.result && *(int *)call_pointer(in, in->call.result));
}

#endif
