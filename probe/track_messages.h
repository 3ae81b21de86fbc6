/* track_messages.h - exchanges, probes, and the starts of messages. */
#ifndef PROBE_TRACK_MESSAGES_H
#define PROBE_TRACK_MESSAGES_H

#include "probe/requests.h"
#include "probe/track.h"

HOT_INLINE int track_exchange(struct invocation *in)
{
    const word *communicator = &in->arguments[in->call.communicator];

    thread_clear(thread.slot);
    thread.slot->source = abi_peer(communicator[-2]);
    thread.slot->source_tag = abi_tag(communicator[-1]);
    return thread_call(in, track_operation(in));
}

HOT_INLINE int track_poll(struct invocation *in)
{
    struct board_operation operation = track_operation(in);
    struct board_thread *slot = thread.slot;
    int status;

    thread_enter(slot, in, operation);
    status = call_next(in);
    if (track_found(in, status))
        thread_complete(slot);
    else
        thread_miss(slot, &slot->current);
    return status;
}

HOT_INLINE int make_request(struct invocation *in, bool persistent)
{
    struct board_operation operation = track_operation(in);
    int status = thread_call(in, operation);

    if (status == ABI_SUCCESS)
        requests_add(track_result(in), operation, persistent);
    return status;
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
