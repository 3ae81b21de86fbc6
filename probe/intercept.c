#include "probe/intercept.h"

enum {
    NO_SUCH_FUNCTION = 16 /* an error class in every MPI */
};

/* One copy of each tracker serves all the calls that have no quick path. */
static int track(struct invocation *in)
{
#define SHAPE(name, kind, manner, tracker) track_##tracker,
    static int (*const trackers[])(struct invocation *) = {SHAPES(SHAPE)};
#undef SHAPE

    return trackers[in->call.shape](in);
}

/* Whether a call inside another is part of that one: MPI's own, or that of a
 * tool further down the chain. If not, a callback of the program makes it. */
static bool is_part_of_outer(const struct invocation *in)
{
    enum scope_role role;

    if (in->slot->shape == SHAPE_FILE || in->slot->shape == SHAPE_OPEN_FILE)
        return true;
    if (!(in->form & FORM_PROFILING))
        return false;
    role = scope_of_object(in->site.return_address)->role;
    return role == SCOPE_MPI ||
           (role == SCOPE_OTHER && !(in->slot->form & FORM_PROFILING));
}

__attribute__((noinline)) static int interrupt(struct invocation *in)
{
    struct thread_pause pause;
    int status;

    thread_pause(&pause);
    status = track(in);
    thread_resume(&pause);
    return status;
}

int intercept(struct invocation *in)
{
    struct scope *scope = scope_of_caller(in->site.return_address);

    in->next = scope->next[in->form][in->call.id];
    if (!in->next)
        in->next = scope_resolve(scope, in->call.id, in->form);
    if (!in->next)
        return NO_SUCH_FUNCTION;
    if (in->call.shape == SHAPE_INIT || in->call.shape == SHAPE_SESSION)
        return track(in);
    if (scope->library != publish_library || (!thread.slot && !thread_enroll()))
        return call_next(in);
    in->slot = thread.slot;
    thread.scope = scope;
    /* A call that is no deeper in the stack shows that the other was left. */
    if (!in->slot->depth || in->site.sp >= in->slot->site.sp)
        return track(in);
    return is_part_of_outer(in) ? call_next(in) : interrupt(in);
}
