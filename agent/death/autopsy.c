#include "agent/death/autopsy.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/unwind/frames.h"
#include "agent/watch/sight.h"
#include "agent/worker/mounts.h"
#include "agent/worker/reply.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/stack/classify.h"
#include "common/stack/names.h"
#include "common/wire/codec.h"

/* An end within this time of a request to end is the answer to it. */
#define TOLD_NS INT64_C(30000000000)
/* Threads that an exit takes along end about as the main one does. */
#define THREAD_LEAD_NS 3000000
/* A process that has handled more faults does so as a matter of routine. */
#define ROUTINE_FAULTS 2

struct inquest {
    const struct theatre *theatre;
    const struct life *life;
    struct arena *arena;
    struct autopsy result;
    const struct snapshot *scene; /* shows the failure; NULL if none does */
    bool in_handler;              /* ... below the frames of a handler */
};

static bool is_recorder(const Pb__Frame *frame)
{
    char call[NAMES_CALL_SIZE];

    return names_is_probe(frame->module) && !names_call(frame->function, call);
}

/* The probe takes the stack of an exit from within its own functions. */
static void drop_recorder(Pb__UnwindReply *stack)
{
    while (stack->n_frames > 1 && is_recorder(stack->frames[0]->frame)) {
        stack->frames++;
        stack->n_frames--;
    }
}

static const Pb__UnwindReply *unwind(const struct inquest *inquest,
                                     const struct snapshot *snapshot,
                                     bool lines)
{
    const struct theatre *theatre = inquest->theatre;
    const struct sample *sample = &snapshot->sample;
    int64_t left_ms =
        (lines ? theatre->lines_ms : theatre->deadline_ms) - clock_now_ms();
    Pb__WorkerRequest request = PB__WORKER_REQUEST__INIT;
    Pb__UnwindRequest thread = sight_request(sample, lines);
    const Pb__WorkerReply *reply;
    struct arena *scratch;
    struct error err;

    if (left_ms <= 0 || sample->stack_bytes == 0)
        return NULL;
    scratch = arena_create();
    request.task = PB__TASK__UNWIND_DEAD;
    request.pid = (uint32_t)theatre->witness;
    request.identity = (uint64_t)inquest->life->exited_ns;
    request.unwind = &thread;
    request.mappings = layout_list(&inquest->life->layout, scratch);
    request.n_mappings = inquest->life->layout.count;
    reply = worker_ask(theatre->worker, &request, (int)left_ms, inquest->arena,
                       &err);
    arena_destroy(scratch);
    if (!reply)
        log_debug("unwinding process %d: %s", inquest->life->pid, err.text);
    else if (!snapshot->signal)
        drop_recorder(reply->unwind);
    return reply ? reply->unwind : NULL;
}

/* The outermost entry to a fault's handler, or n_frames. */
static size_t find_handler(const struct life *life,
                           const Pb__UnwindReply *stack)
{
    for (size_t i = stack->n_frames - 1; i-- > 0;) {
        const Pb__Frame *frame = stack->frames[i]->frame;

        if (frame->signal && !frame->guessed &&
            (life_is_fault((int)frame->signal_number) ||
             (life->handled.at_ns && stack->frames[i + 1]->address ==
                                         life->handled.sample.registers.pc)))
            return i;
    }
    return stack->n_frames;
}

/* Frames from first on. */
static Pb__Group *group_of(const struct inquest *inquest,
                           const Pb__UnwindReply *stack, size_t first)
{
    struct arena *arena = inquest->arena;
    Pb__Group *group = codec_new(arena, &pb__group__descriptor);
    struct stack_class class;

    group->state = PB__STATE__GONE;
    group->ranks = arena_printf(arena, "%u", inquest->life->rank);
    for (size_t i = first; i < stack->n_frames; i++)
        ARENA_APPEND(arena, group->frames, group->n_frames,
                     stack->frames[i]->frame);
    class = stack_classify(group->frames, group->n_frames);
    if (class.call[0] && class.place != PLACE_CALLBACK)
        group->call = arena_strdup(arena, class.call);
    return group;
}

/* MPI exits only to abort, and its internals may be nameless. */
static bool is_aborting(const Pb__UnwindReply *stack, bool exits)
{
    for (size_t i = 0; i < stack->n_frames; i++) {
        const Pb__Frame *frame = stack->frames[i]->frame;

        if (!frame->guessed && !is_recorder(frame) &&
            (names_function_role(frame->function) == FUNCTION_ABORTS ||
             (exits && frame->layer == PB__LAYER__COMMUNICATION)))
            return true;
    }
    return false;
}

static void set_signal(Pb__Death *death, Pb__Cause cause, int signal)
{
    death->cause = cause;
    death->has_signal = true;
    death->signal = (uint32_t)signal;
}

static void set_fault(struct inquest *inquest, const struct snapshot *fault)
{
    Pb__Death *death = inquest->result.death;

    set_signal(death, PB__CAUSE__FAULTED, fault->signal);
    death->has_fault_code = true;
    death->fault_code = fault->code;
    inquest->result.at_ns = fault->at_ns;
    inquest->scene = fault;
}

static void read_finalized(const struct life *life, Pb__Death *death)
{
    int64_t ended_ns = life->first_thread_ended_ns;

    death->has_finalized = life->knows_finalized || life->first_thread != 0;
    death->finalized = life->finalized;
    if (life->knows_finalized || !ended_ns)
        return;
    /* A thread that is taken along has its process's status. */
    if (life->status > 0 && life->first_thread_status != LIFE_NO_STATUS)
        death->finalized = life->first_thread_status == 0;
    else if (life->last.at_ns)
        death->finalized = ended_ns < life->last.at_ns;
    else if (life->status > 0 || life->first_thread_status == 0)
        death->finalized = ended_ns < life->exited_ns;
    else
        death->finalized = ended_ns < life->exited_ns - THREAD_LEAD_NS;
}

static void read_status(struct inquest *inquest, bool for_memory)
{
    const struct life *life = inquest->life;
    Pb__Death *death = inquest->result.death;
    int signal = WTERMSIG(life->status);

    inquest->result.at_ns =
        life->last.at_ns ? life->last.at_ns : life->exited_ns;
    if (life->status == LIFE_NO_STATUS)
        return;
    if (WIFEXITED(life->status)) {
        death->cause = PB__CAUSE__EXITED;
        death->has_exit_code = true;
        death->exit_code = WEXITSTATUS(life->status);
        read_finalized(life, death);
    } else if (life_is_fault(signal)) {
        set_signal(death, PB__CAUSE__FAULTED, signal);
    } else {
        set_signal(death,
                   for_memory ? PB__CAUSE__OUT_OF_MEMORY : PB__CAUSE__KILLED,
                   signal);
        death->has_sender = !for_memory;
        death->sender = life->sender;
        if (life->killed_ns)
            inquest->result.at_ns = life->killed_ns;
    }
}

static bool is_at(const struct snapshot *snapshot, uint64_t pc, uint64_t sp)
{
    const struct registers *registers = &snapshot->sample.registers;

    return snapshot->at_ns && registers->pc == pc &&
           registers->value[arch.sp] == sp;
}

/* A handler prints a trace, and then returns to the fault, raises a signal,
 * exits or is killed. Either way the fault that it handled is the cause. */
static bool find_fault(struct inquest *inquest, const Pb__UnwindReply *stack)
{
    const struct life *life = inquest->life;
    const struct registers *last = &life->last.sample.registers;
    size_t entry = stack ? find_handler(life, stack) : 0;
    const Pb__UnwoundFrame *struck;

    if (life_is_fault(life->last.signal))
        set_fault(inquest, is_at(&life->handled, last->pc, last->value[arch.sp])
                               ? &life->handled
                               : &life->last);
    if (!stack || entry == stack->n_frames ||
        (life->last.signal == SIGKILL && life->handled_count > ROUTINE_FAULTS))
        return inquest->result.death->cause == PB__CAUSE__FAULTED;
    struck = stack->frames[entry + 1];
    if (is_at(&life->handled, struck->address, struck->sp)) {
        set_fault(inquest, &life->handled);
    } else {
        set_signal(inquest->result.death, PB__CAUSE__FAULTED,
                   (int)stack->frames[entry]->frame->signal_number);
        inquest->result.death->has_fault_code = false;
        inquest->scene = &life->last;
        inquest->in_handler = true;
    }
    return true;
}

static void examine(struct inquest *inquest)
{
    const struct life *life = inquest->life;
    const Pb__UnwindReply *stack = unwind(inquest, &life->last, false);
    Pb__Death *death = inquest->result.death;
    bool faulted = find_fault(inquest, stack);

    if (!faulted && life->aborted)
        death->cause = PB__CAUSE__ABORTED;
    if (!stack)
        return;
    if (!inquest->in_handler && inquest->scene != &life->handled)
        death->call = group_of(inquest, stack, 0)->call;
    if (!faulted && is_aborting(stack, life->last.signal == 0))
        death->cause = PB__CAUSE__ABORTED;
    if (!faulted && death->cause != PB__CAUSE__KILLED && !death->finalized)
        inquest->scene = &life->last;
}

static void describe_scene(struct inquest *inquest)
{
    /* Without lines first, as those may cost the worker its life. */
    const Pb__UnwindReply *plain = unwind(inquest, inquest->scene, false);
    const Pb__UnwindReply *stack = unwind(inquest, inquest->scene, true);
    size_t entry;

    if (!stack)
        stack = plain;
    if (!stack)
        return;
    entry = inquest->in_handler ? find_handler(inquest->life, stack)
                                : stack->n_frames;
    inquest->result.stack =
        group_of(inquest, stack, entry < stack->n_frames ? entry + 1 : 0);
}

static bool was_told_to_end(const struct life *life, int64_t at_ns)
{
    return life->told_ns && at_ns > life->told_ns &&
           at_ns - life->told_ns < TOLD_NS;
}

struct autopsy autopsy_perform(const struct theatre *theatre,
                               const struct life *life, bool for_memory,
                               struct arena *arena)
{
    struct inquest inquest = {.theatre = theatre, .life = life, .arena = arena};
    Pb__Death *death = codec_new(arena, &pb__death__descriptor);

    inquest.result.death = death;
    death->rank = life->rank;
    read_status(&inquest, for_memory);
    /* The end of a healthy job must cost nothing. */
    if (life->status == 0 && (death->finalized || !death->has_finalized) &&
        !life->handled.at_ns)
        return inquest.result;
    examine(&inquest);
    if (!for_memory && was_told_to_end(life, inquest.result.at_ns)) {
        set_signal(death, PB__CAUSE__KILLED, life->told_signal);
        inquest.result.at_ns = life->told_ns;
    } else if (inquest.scene) {
        describe_scene(&inquest);
    }
    return inquest.result;
}

static char *path_of(const Pb__CodeMapping *mapping, struct arena *arena)
{
    return text_scrub(arena_strdup(arena, (char *)mapping->path.data));
}

Pb__Context *autopsy_context(const struct life *life, struct arena *arena)
{
    Pb__Context *context = codec_new(arena, &pb__context__descriptor);
    struct arena *scratch = arena_create();
    Pb__CodeMapping **mappings = layout_list(&life->layout, scratch);
    int self = life->directory ? procfs_open(getpid()) : -1;

    context->directory = arena_strdup(arena, life->directory);
    if (self >= 0) {
        context->file_system = mounts_type(self, life->directory, arena);
        close(self);
    }
    for (size_t i = 0; i < life->layout.count; i++) {
        char *path = path_of(mappings[i], arena);

        if (i == 0)
            context->executable = path;
        if (!context->mpi_library && names_is_mpi_library(path))
            context->mpi_library = path;
        if (names_is_transport(path) &&
            context->n_transports < REPLY_MAX_TRANSPORTS)
            ARENA_APPEND(arena, context->transports, context->n_transports,
                         names_module(path, arena));
    }
    arena_destroy(scratch);
    return context;
}
