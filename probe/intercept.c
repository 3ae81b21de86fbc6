#include "probe/intercept.h"

#include "probe/track.h"

enum {
    NO_SUCH_FUNCTION = 16 /* an error class in every MPI */
};

HOT_INLINE int track(struct invocation *in)
{
    switch (in->call.shape) {
#define SHAPE(name, kind, manner, tracker)                                     \
    case SHAPE_##name:                                                         \
        return track_##tracker(in);
        SHAPES(SHAPE) /* NOLINT(bugprone-branch-clone) */
#undef SHAPE
    }
    __builtin_unreachable();
}

/* Whether a call inside another is part of that one: MPI's own, or that of a
 * tool further down the chain. If not, a callback of the program makes it. */
static bool is_part_of_outer(const struct invocation *in)
{
    enum scope_role role;

    if (thread.shape == SHAPE_FILE || thread.shape == SHAPE_OPEN_FILE)
        return true;
    if (!(in->form & FORM_PROFILING))
        return false;
    role = scope_of_object(in->site.return_address)->role;
    return role == SCOPE_MPI ||
           (role == SCOPE_OTHER && !(thread.form & FORM_PROFILING));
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

__attribute__((noinline)) static int intercept_slowly(struct invocation *in)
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
    /* A call that is no deeper in the stack shows that the other was left. */
    if (!thread.slot->depth || in->site.sp >= thread.slot->site.sp)
        return track(in);
    return is_part_of_outer(in) ? call_next(in) : interrupt(in);
}

int intercept(struct invocation *in)
{
    const struct board_thread *slot = thread.slot;

    in->next = scope_global.next[in->form][in->call.id];
    if (UNLIKELY(!in->next || !slot || slot->depth ||
                 scope_global.library != publish_library))
        return intercept_slowly(in);
    return track(in);
}
