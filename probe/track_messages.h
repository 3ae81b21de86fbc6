/* track_messages.h - exchanges, probes, and the starts of messages. */
#ifndef PROBE_TRACK_MESSAGES_H
#define PROBE_TRACK_MESSAGES_H

#include "probe/requests.h"
#include "probe/track.h"

HOT_INLINE int track_exchange(struct invocation *in)
{
    const word *communicator = &in->arguments[in->call.communicator];

    thread_clear(in->slot);
    in->slot->source = abi_peer(communicator[-2]);
    in->slot->source_tag = abi_tag(communicator[-1]);
    return thread_call(in, track_operation(in));
}

HOT_INLINE int track_poll(struct invocation *in)
{
    struct board_operation operation = track_operation(in);
    struct board_thread *slot = in->slot;
    int status;

    thread_enter(in, operation);
    status = call_next(in);
    if (UNLIKELY(track_found(in, status)))
        thread_complete(in);
    else
        thread_miss(slot, &slot->current);
    return thread_leave(slot, status);
}

HOT_INLINE int make_request(struct invocation *in, bool persistent)
{
    int status = thread_begin(in, track_operation(in));
    const struct board_operation *operation = thread_complete(in);

    if (UNLIKELY(status != ABI_SUCCESS))
        return thread_leave(in->slot, status);
    requests_add(track_result(in), operation, persistent);
    return thread_leave(in->slot, ABI_SUCCESS);
}

HOT_INLINE int track_start(struct invocation *in)
{
    return make_request(in, false);
}

HOT_INLINE int track_plan(struct invocation *in)
{
    return make_request(in, true);
}

#endif
