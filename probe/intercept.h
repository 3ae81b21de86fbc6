/* intercept.h - decides whether a call is recorded, and passes it on. */
#ifndef PROBE_INTERCEPT_H
#define PROBE_INTERCEPT_H

#include "probe/track_collectives.h"
#include "probe/track_messages.h"
#include "probe/track_requests.h"

/* Takes an invocation that lacks only next and slot. Returns what MPI returned,
 * or an error if no library has the function. */
int intercept(struct invocation *in);

/* What intercept() would call, if that is known without a search. */
HOT_INLINE mpi_function intercept_guess_next(const struct invocation *in)
{
    mpi_function next = scope_global.next[in->form][in->call.id];
    const struct scope *scope;
    word caller;

    if (LIKELY(next))
        return next;
    scope = thread.scope;
    caller = (word)__builtin_return_address(0);
    return scope && caller >= scope->start && caller < scope->end
               ? scope->next[in->form][in->call.id]
               : NULL;
}

/* Whether intercept() would only go on to the tracker, and that would call
 * nothing before MPI. If so, it completes the invocation. */
HOT_INLINE bool intercept_is_quick(struct invocation *in)
{
    int position = in->call.communicator;

    in->is_quick = true;
    in->slot = thread.slot;
    if (UNLIKELY(!in->slot) || UNLIKELY(in->slot->depth) ||
        tick_has_passed(in->slot->tick))
        return false;
    if (position && UNLIKELY(!communicators_guess(in->arguments[position],
                                                  &in->communicator)))
        return false;
    in->next = intercept_guess_next(in);
    return LIKELY(in->next);
}

#endif
