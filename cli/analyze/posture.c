#include "cli/analyze/posture.h"

#include <string.h>

#include "cli/analyze/failure.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/stack/classify.h"
#include "common/stack/names.h"
#include "common/stack/script.h"
#include "common/stack/torch.h"

enum {
    HANDLER_DEPTH = 8, /* the most frames that printing a backtrace takes */
    LEAF_DEPTH = 5,
    ABORT_DEPTH = 6,
};

/* Innermost first. The wire frames are copies, whose layers may change. */
struct stack {
    const struct frame **frames;
    Pb__Frame **wire;
    size_t count;
};

static struct stack stack_of(const struct trace *trace,
                             const struct trace_thread *thread,
                             struct arena *arena)
{
    size_t count = thread->frame_count;
    struct stack stack = {arena_alloc(arena, count, sizeof(struct frame *)),
                          arena_alloc(arena, count, sizeof(Pb__Frame *)),
                          count};

    for (size_t i = 0; i < count; i++) {
        const struct frame *frame =
            thread->frames[trace->format->outermost_first ? count - 1 - i : i];

        stack.frames[i] = frame;
        stack.wire[i] = arena_copy(arena, &frame->wire, sizeof(frame->wire));
        stack.wire[i]->signal |= i > 0 && frame->hint == HINT_TRAMPOLINE;
    }
    return stack;
}

static void drop_inner(struct stack *stack, size_t count)
{
    if (count >= stack->count)
        return;
    stack->frames += count;
    stack->wire += count;
    stack->count -= count;
}

/* Nothing marks the end of a handler that prints its own stack. It ends with
 * the kernel's entry, which is a nameless frame of the C library. */
static size_t handler_depth(const struct stack *stack, bool signalled)
{
    size_t depth = 0;

    for (size_t i = 0; i < stack->count && i < HANDLER_DEPTH; i++) {
        const Pb__Frame *wire = stack->wire[i];
        enum function_hint hint = stack->frames[i]->hint;

        if (hint == HINT_TRAMPOLINE ||
            (signalled && !wire->function && wire->layer == PB__LAYER__SYSTEM &&
             !(wire->module && text_starts_with(wire->module, "libgfortran")) &&
             !(wire->module && text_starts_with(wire->module, "libifcore"))))
            return i + 1;
        if (hint == HINT_REPORTS)
            depth = i + 1;
        else if (wire->function)
            break;
    }
    return depth;
}

static void drop_handler(struct stack *stack, const struct trace *trace)
{
    size_t depth = 0;

    if (trace->format->self_printed)
        depth = handler_depth(stack, trace->signal != 0);
    for (size_t i = 0; failure_is_fault(trace->signal) && i < stack->count;
         i++) {
        if (stack->wire[i]->signal)
            depth = i + 1;
    }
    drop_inner(stack, depth);
}

static bool is_ours(const Pb__Frame *frame)
{
    return frame->layer == PB__LAYER__APPLICATION;
}

/* A frame with neither name nor module is the program's only if it is
 * stripped, and nothing beyond start-up code is. */
static void demote_unknown(const struct stack *stack)
{
    bool named = false;
    bool started = false;

    for (size_t i = 0; i < stack->count; i++)
        named |= is_ours(stack->wire[i]) && stack->wire[i]->function &&
                 !stack->frames[i]->starts;
    for (size_t i = 0; i < stack->count; i++) {
        Pb__Frame *frame = stack->wire[i];

        if (is_ours(frame) && !frame->function &&
            (started || (named && !frame->module)))
            frame->layer = PB__LAYER__SYSTEM;
        started |= stack->frames[i]->starts;
    }
}

static bool file_recurs(const struct stack *stack, size_t from,
                        const char *file)
{
    for (size_t i = from; file && i < stack->count; i++) {
        if (is_ours(stack->wire[i]) && text_equal(stack->wire[i]->file, file))
            return true;
    }
    return false;
}

/* Without a module, what runs inside an MPI call is MPI's, unless its source
 * file is one of the callers'. Returns the call's frame, or the count. */
static size_t claim_for_mpi(const struct stack *stack)
{
    size_t call = 0;
    size_t first = 0;

    for (; call < stack->count && !stack->frames[call]->is_call; call++) {
        if (stack->wire[call]->signal)
            first = call + 1;
    }
    for (size_t i = first; call < stack->count && i < call; i++) {
        Pb__Frame *frame = stack->wire[i];

        if (is_ours(frame) && !frame->module &&
            !file_recurs(stack, call, frame->file))
            frame->layer = PB__LAYER__COMMUNICATION;
    }
    return first == 0 ? call : stack->count;
}

/* What the outermost of the system's frames at the top was called for. */
static enum function_hint leaf_hint(const struct stack *stack)
{
    enum function_hint found = HINT_NONE;

    for (size_t i = 0; i < stack->count && i < LEAF_DEPTH; i++) {
        enum function_hint hint = stack->frames[i]->hint;

        if (stack->wire[i]->python)
            break;
        if (hint == HINT_PARKS || hint == HINT_SLEEPS || hint == HINT_FILE) {
            found = hint;
            if (!stack->wire[i]->module && !stack->wire[i]->line)
                stack->wire[i]->layer = PB__LAYER__SYSTEM;
        }
        if (is_ours(stack->wire[i]))
            break;
    }
    return found;
}

static const char *transport_of(const struct stack *stack,
                                const struct stack_class *class)
{
    const char *transport = class->transport;

    for (size_t i = 0; i < class->boundary && !transport; i++)
        transport = clues_transport(stack->wire[i]->function);
    return transport;
}

static void set_call(Pb__Group *group, const char *call, struct arena *arena)
{
    group->call = *call ? arena_strdup(arena, call) : NULL;
    group->state = *call && names_call_class(call) == CALL_POLL
                       ? PB__STATE__POLLING
                       : PB__STATE__WAITING;
}

static Pb__State state_outside(enum function_hint hint, bool blocked)
{
    if (hint == HINT_FILE)
        return PB__STATE__IO;
    return hint != HINT_NONE || blocked ? PB__STATE__SLEEPING
                                        : PB__STATE__COMPUTING;
}

static void judge(struct posture *posture, const struct stack *stack,
                  bool is_idle, struct arena *arena)
{
    Pb__Group *group = &posture->group;
    enum function_hint hint = leaf_hint(stack);
    size_t entry = claim_for_mpi(stack);
    struct stack_class class = stack_classify(stack->wire, stack->count);
    char call[NAMES_CALL_SIZE];

    posture->in_handler = class.in_handler;
    group->locked = class.locks;
    group->state = state_outside(hint, class.locks || is_idle);
    if (class.in_handler)
        return;
    if (class.place == PLACE_CALL || class.place == PLACE_FOREIGN) {
        set_call(group, class.call, arena);
        group->transport = (char *)transport_of(stack, &class);
    } else if (class.place < PLACE_APPLICATION && entry < stack->count &&
               names_call(stack->wire[entry]->function, call) &&
               names_call_class(call) != CALL_LOCAL) {
        set_call(group, call, arena); /* its callers were cut off */
    } else if (class.place < PLACE_APPLICATION) {
        posture->parked = true;
        group->state = PB__STATE__SLEEPING;
    } else {
        posture->parked = !class.locks && (hint == HINT_PARKS ||
                                           class.place == PLACE_THREADING);
    }
}

/* As the diagnosis would, had an agent sent both kinds of frames. */
static void join_script(struct posture *posture, struct arena *arena)
{
    static char vague[] = "Work.wait";
    Pb__Group group = posture->group;
    size_t native = 0;

    while (native < group.n_frames && !group.frames[native]->python)
        native++;
    for (size_t i = native; i < group.n_frames; i++) {
        if (group.frames[i]->python)
            ARENA_APPEND(arena, group.script, group.n_script, group.frames[i]);
    }
    if (group.n_script == 0)
        return;
    group.n_frames = native;
    group.call = group.call ? group.call : vague;
    group = script_join(&group, arena);
    if (group.call == vague)
        group.call = NULL;
    else if (!posture->group.call)
        group.state = PB__STATE__WAITING;
    posture->group = group;
    posture->parked &= !group.call;
}

static bool is_aborting(const struct stack *stack)
{
    for (size_t i = 0; i < stack->count && i < ABORT_DEPTH; i++) {
        const Pb__Frame *frame = stack->wire[i];

        if (frame->layer != PB__LAYER__SYSTEM || frame->signal)
            break;
        if (stack->frames[i]->hint == HINT_ABORTS)
            return i > 0;
    }
    return false;
}

struct posture *posture_of(const struct trace *trace,
                           const struct trace_thread *thread,
                           struct index *cache)
{
    uint64_t key =
        hash_bytes(hash_text(HASH_START, trace->format->name), thread->frames,
                   thread->frame_count * sizeof(struct frame *));
    void **slot = index_slot(
        cache, hash_number(key, 2 * (uint64_t)trace->signal + thread->is_idle));
    struct posture *posture = *slot;
    struct stack stack;

    if (posture)
        return posture;
    posture = *slot = arena_alloc(cache->arena, 1, sizeof(*posture));
    stack = stack_of(trace, thread, cache->arena);
    drop_handler(&stack, trace);
    demote_unknown(&stack);
    pb__group__init(&posture->group);
    posture->group.frames = stack.wire;
    posture->group.n_frames = stack.count;
    posture->aborts = is_aborting(&stack);
    judge(posture, &stack, thread->is_idle, cache->arena);
    join_script(posture, cache->arena);
    return posture;
}
