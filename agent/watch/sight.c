#include "agent/watch/sight.h"

static bool is_poll(const struct stack_class *class)
{
    return class->call[0] && names_call_class(class->call) == CALL_POLL;
}

enum activity sight_activity(const struct stack_class *class, bool complete,
                             enum blocking blocking)
{
    bool runs = blocking == BLOCKING_NONE;
    bool parked = blocking == BLOCKING_PARKED;

    if (blocking == BLOCKING_FILE)
        return ACTIVITY_IO;
    /* What is cut off may well be a communication call. */
    if (!complete && !stack_in_call(class))
        return ACTIVITY_UNSEEN;
    switch (class->place) {
    case PLACE_HELPER:
        return runs && class->copies ? ACTIVITY_COMPUTING : ACTIVITY_IDLE;
    case PLACE_SYSTEM:
        return runs ? ACTIVITY_COMPUTING : ACTIVITY_IDLE;
    case PLACE_THREADING:
        return class->locks ? ACTIVITY_PARKED : ACTIVITY_IDLE;
    case PLACE_ACCELERATOR:
        return ACTIVITY_COMPUTING;
    case PLACE_APPLICATION:
        if (parked)
            return ACTIVITY_PARKED;
        break;
    case PLACE_CALLBACK:
        break;
    case PLACE_FOREIGN:
        /* Unknown code may be at work, unless only another thread can help. */
        if (!parked && !class->spins)
            break;
        /* fall through */
    case PLACE_CALL:
        return is_poll(class) ? ACTIVITY_POLLING : ACTIVITY_WAITING;
    }
    return runs ? ACTIVITY_COMPUTING : ACTIVITY_SLEEPING;
}

bool sight_waits_for_lock(const struct stack_class *class,
                          enum blocking blocking)
{
    return class->spins || (class->locks && blocking != BLOCKING_NONE);
}

Pb__UnwindRequest sight_request(const struct sample *sample, bool lines)
{
    Pb__UnwindRequest request = PB__UNWIND_REQUEST__INIT;

    request.pc = sample->registers.pc;
    request.registers = (uint64_t *)sample->registers.value;
    request.n_registers = ARCH_MAX_REGISTERS;
    request.known = sample->registers.known;
    request.stack.data = (uint8_t *)sample->stack;
    request.stack.len = sample->stack_bytes;
    request.lines = lines;
    request.call = (char *)sample->call;
    return request;
}

static const Pb__UnwindReply *unwind(struct lens *lens, struct subject *subject,
                                     const struct sample *sample, bool lines,
                                     struct arena *arena)
{
    Pb__UnwindRequest request = sight_request(sample, lines);
    const Pb__WorkerReply *reply;

    reply = lens_ask(lens, subject, PB__TASK__UNWIND, &request, arena);
    return reply && reply->unwind->n_frames ? reply->unwind : NULL;
}

static Pb__Frame **frames_of(const Pb__UnwindReply *reply, struct arena *arena)
{
    Pb__Frame **frames = arena_alloc(arena, reply->n_frames, sizeof(void *));

    for (size_t i = 0; i < reply->n_frames; i++)
        frames[i] = reply->frames[i]->frame;
    return frames;
}

static void judge(struct sight *sight, const Pb__UnwindReply *reply)
{
    const Pb__UnwoundFrame *caller;

    sight->clean = reply->complete;
    for (size_t i = 0; i < sight->frame_count; i++)
        sight->clean &= !sight->frames[i]->guessed;
    sight->class = stack_classify(sight->frames, sight->frame_count);
    sight->activity =
        sight_activity(&sight->class, reply->complete, sight->blocking);
    if (!stack_in_call(&sight->class))
        return;
    caller = reply->frames[sight->class.boundary];
    /* A tripwire on a stale address would stay silent in a healthy rank. */
    if (caller->frame->guessed)
        sight->activity = ACTIVITY_UNSEEN;
    else if (!is_poll(&sight->class))
        sight->site = (struct call_site){caller->address, caller->sp,
                                         caller->fingerprint};
}

struct sight *sight_take(struct lens *lens, struct subject *subject,
                         const struct sample *sample, enum blocking blocking)
{
    struct arena *arena = arena_create_apart();
    const Pb__UnwindReply *reply = unwind(lens, subject, sample, false, arena);
    struct sight *sight;

    if (!reply) {
        arena_destroy(arena);
        return NULL;
    }
    sight = arena_alloc(arena, 1, sizeof(*sight));
    sight->arena = arena;
    sight->sample = *sample;
    sight->sample.stack = arena_copy(arena, sample->stack, sample->stack_bytes);
    sight->sample.call = arena_strdup(arena, sample->call);
    if (reply->has_stack) {
        sight->sample.stack = reply->stack.data;
        sight->sample.stack_bytes = reply->stack.len;
    }
    sight->blocking = blocking;
    sight->frames = frames_of(reply, arena);
    sight->frame_count = reply->n_frames;
    judge(sight, reply);
    return sight;
}

void sight_destroy(struct sight *sight)
{
    if (sight)
        arena_destroy(sight->arena);
}

/* The worker reads no lines of the system's or of MPI's. */
static bool may_have_lines(const struct sight *sight)
{
    for (size_t i = 0; i < sight->frame_count; i++) {
        if (sight->frames[i]->layer != PB__LAYER__SYSTEM &&
            sight->frames[i]->layer != PB__LAYER__COMMUNICATION)
            return true;
    }
    return false;
}

int sight_add_lines(const struct sight *sight, struct lens *lens,
                    struct subject *subject, Pb__Group *group,
                    struct arena *arena)
{
    const Pb__UnwindReply *reply;

    if (!may_have_lines(sight))
        return 0;
    reply = unwind(lens, subject, &sight->sample, true, arena);
    if (!reply)
        return -1;
    group->frames = frames_of(reply, arena);
    group->n_frames = reply->n_frames;
    stack_classify(group->frames, group->n_frames);
    return 0;
}
