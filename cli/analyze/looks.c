/* Which of the traces of one process speaks for it. */
#include "cli/analyze/roll.h"
#include "common/stack/merge.h"

static size_t worth_of(const struct posture *posture)
{
    size_t worth = 1;

    for (size_t i = 0; posture && i < posture->group.n_frames; i++) {
        const Pb__Frame *frame = posture->group.frames[i];

        if (merge_frame_counts(frame))
            worth += 1U + (frame->function != NULL) + (frame->line > 0);
    }
    return posture ? worth : 0;
}

static bool is_script(const struct posture *posture)
{
    return posture && posture->group.n_frames > 0 &&
           posture->group.frames[0]->python;
}

static void take_failure(struct process *process, const struct trace *trace)
{
    process->failure = failure_of(trace->signal, trace->exception);
    process->signal = trace->signal;
    process->fault_code = trace->fault_code;
    process->exception = trace->exception;
}

/* Whether the trace says more than the process's own, which is earlier. */
static bool outweighs(const struct process *process, const struct trace *trace,
                      const struct posture *posture)
{
    enum failure failure = failure_of(trace->signal, trace->exception);

    if (!posture || !process->posture)
        return posture != NULL;
    if (failure != process->failure &&
        (failure > FAILURE_FOLLOWS || process->failure > FAILURE_FOLLOWS))
        /* A debugger may print a failure's stack without saying so. */
        return failure > process->failure ||
               (trace->same && trace->same->format == trace->format);
    if (is_script(posture) != is_script(process->posture) &&
        failure <= FAILURE_FOLLOWS)
        return !is_script(posture);
    return worth_of(posture) >= worth_of(process->posture);
}

void roll_add_look(struct roll *roll, struct trace *trace)
{
    struct process *process = trace->process;
    const struct trace_thread *thread = posture_telling(trace, &roll->postures);
    struct posture *posture =
        thread ? posture_of(trace, thread, &roll->postures) : NULL;
    const struct trace *shown = process->shown;

    roll->stacks += thread != NULL;
    roll->repeats += thread && shown;
    if (!process->first)
        process->first = trace;
    if (thread && shown && shown->format == trace->format && thread->is_main &&
        process->posture->group.call && posture->group.call)
        process->moved |=
            posture_telling(shown, &roll->postures)->path != thread->path &&
            posture_telling(shown, &roll->postures)->is_main;
    if (is_script(posture))
        process->script = trace;
    if (outweighs(process, trace, posture)) {
        process->shown = trace;
        process->posture = posture;
    }
    if (failure_of(trace->signal, trace->exception) >= process->failure)
        take_failure(process, trace);
}
