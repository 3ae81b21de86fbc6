/* track_collectives.h - collectives, and the making of communicators. */
#ifndef PROBE_TRACK_COLLECTIVES_H
#define PROBE_TRACK_COLLECTIVES_H

#include "probe/requests.h"
#include "probe/track.h"

HOT_INLINE int collect(struct invocation *in, struct board_operation *operation)
{
    int status;

    *operation = track_operation(in);
    communicators_enter(operation);
    status = thread_call(in, *operation);
    if (UNLIKELY(status != ABI_SUCCESS))
        communicators_disown(operation->communicator);
    return status;
}

HOT_INLINE int track_collective(struct invocation *in)
{
    struct board_operation operation;

    return collect(in, &operation);
}

HOT_INLINE int track_start_collective(struct invocation *in)
{
    struct board_operation operation;
    int status = collect(in, &operation);

    if (status == ABI_SUCCESS)
        requests_add(track_result(in), &operation,
                     in->call.shape == SHAPE_PLAN_COLLECTIVE);
    return status;
}

HOT_INLINE int track_create(struct invocation *in)
{
    struct board_operation operation;
    int position = in->call.result;
    int status;

    if (in->call.shape == SHAPE_SUBSET) {
        /* The parent's other members take no part. */
        operation = track_operation(in);
        status = thread_call(in, operation);
    } else {
        status = collect(in, &operation);
    }
    if (status != ABI_SUCCESS)
        return status;
    if (in->call.shape == SHAPE_START_DUPLICATE) {
        requests_add(track_result(in), &operation, false);
        position--;
    }
    communicators_add(abi_handle_at(call_pointer(in, position), 0),
                      in->call.shape, operation);
    return status;
}

HOT_INLINE int track_name(struct invocation *in)
{
    struct board_operation operation = track_operation(in);
    int status = thread_call(in, operation);

    if (status == ABI_SUCCESS)
        communicators_name(operation.communicator, call_pointer(in, 2));
    return status;
}

/* Retires it first: afterwards another thread may have the handle. */
HOT_INLINE int track_free(struct invocation *in)
{
    struct board_operation operation = track_operation(in);
    const void *handle = call_pointer(in, 1);

    if (handle)
        operation.communicator = communicators_find(abi_handle_at(handle, 0));
    communicators_retire(operation.communicator);
    return thread_call(in, operation);
}

#endif
