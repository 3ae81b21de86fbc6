/* intercept.h - decides whether a call is recorded, and passes it on. */
#ifndef PROBE_INTERCEPT_H
#define PROBE_INTERCEPT_H

#include "probe/track_collectives.h"
#include "probe/track_messages.h"
#include "probe/track_requests.h"

/* Takes an invocation that lacks only next. Returns what MPI returned, or an
 * error if no library has the function. */
int intercept(struct invocation *in);

/* Whether intercept() would only go on to the tracker, and that would call
 * nothing before MPI. If so, it completes the invocation. */
HOT_INLINE bool intercept_is_quick(struct invocation *in)
{
    int position = in->call.communicator;

    in->is_quick = true;
    in->next = scope_global.next[in->form][in->call.id];
    return in->next && !tick_has_passed(thread.tick) && !thread.slot->depth &&
           (!position ||
            communicators_guess(in->arguments[position], &in->communicator));
}

#endif
