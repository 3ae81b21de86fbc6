/* intercept.h - decides whether a call is recorded, and passes it on. */
#ifndef PROBE_INTERCEPT_H
#define PROBE_INTERCEPT_H

#include "probe/track_collectives.h"
#include "probe/track_messages.h"
#include "probe/track_requests.h"

/* Takes an invocation that lacks only next. Returns what MPI returned, or an
 * error if no library has the function. */
int intercept(struct invocation *in);

/* The next function, if intercept() would only go on to the tracker. */
HOT_INLINE mpi_function intercept_shortcut(unsigned id, unsigned form)
{
    if (tick_has_passed(thread.tick) || UNLIKELY(thread.slot->depth))
        return NULL;
    return scope_global.next[form][id];
}

#endif
