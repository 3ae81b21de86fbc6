#include "common/stack/script.h"

#include "common/base/text.h"
#include "common/stack/torch.h"

static size_t find_interpreter(Pb__Frame *const *frames, size_t count)
{
    size_t i = 0;

    while (i < count && !names_interpreter(frames[i]->module))
        i++;
    return i;
}

bool script_is_run_by(Pb__Frame *const *frames, size_t count)
{
    return find_interpreter(frames, count) < count;
}

bool script_is_library(const char *file)
{
    if (!file)
        return false;
    if (names_match("*-packages/*", file))
        return names_match("*-packages/torch/* *-packages/mpi4py/*", file);
    return names_match("<frozen?* */lib/python3*/* */lib64/python3*/*", file);
}

/* The function of torch.distributed that the script called, or NULL. */
static char *call_of(const Pb__Group *group)
{
    char *call = NULL;

    for (size_t i = 0; i < group->n_script; i++) {
        const Pb__Frame *frame = group->script[i];

        if (frame->layer == PB__LAYER__APPLICATION)
            break;
        if (frame->file && frame->function &&
            text_equal(text_basename(frame->file), "distributed_c10d.py") &&
            torch_call_class(frame->function) != CALL_LOCAL)
            call = frame->function;
    }
    return call;
}

/* Whether native code that the script called says more than the script's line:
 * it has lines of its own, or chooses which MPI call is made. */
static bool tells(const Pb__Group *group, const Pb__Frame *frame)
{
    return !names_interpreter(frame->module) &&
           !torch_is_library(frame->module) &&
           (frame->line ||
            (group->call && torch_call_class(group->call) == CALL_LOCAL));
}

Pb__Group script_join(const Pb__Group *group, struct arena *arena)
{
    size_t native = find_interpreter(group->frames, group->n_frames);
    char *call = torch_call_is_vague(group->call) ? call_of(group) : NULL;
    Pb__Group joined = *group;

    if (group->n_script == 0)
        return joined;
    /* One frame of the interpreter stays, to show where Python begins. */
    native += native < group->n_frames;
    joined.n_frames = native + group->n_script;
    joined.frames = arena_alloc(arena, joined.n_frames, sizeof(Pb__Frame *));
    for (size_t i = 0; i < native; i++) {
        Pb__Frame *frame = arena_copy(arena, group->frames[i], sizeof(*frame));

        if (frame->layer == PB__LAYER__APPLICATION && !tells(group, frame))
            frame->layer = PB__LAYER__SYSTEM;
        joined.frames[i] = frame;
    }
    for (size_t i = 0; i < group->n_script; i++)
        joined.frames[native + i] = group->script[i];
    joined.script = NULL;
    joined.n_script = 0;
    if (call)
        joined.call = call;
    return joined;
}
