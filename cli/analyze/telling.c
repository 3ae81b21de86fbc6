/* Which thread speaks for a process, and whether that is a rank at all. */
#include "cli/analyze/failure.h"
#include "cli/analyze/posture.h"

enum weight {
    WEIGHT_HELPER,
    WEIGHT_SLEEPS,
    WEIGHT_MAIN_PARKED,
    WEIGHT_WORKS,
    WEIGHT_COMMUNICATES,
    WEIGHT_MAIN,
    WEIGHT_IN_HANDLER,
    WEIGHT_FAILED,
};

static bool has_signal_frame(const struct trace_thread *thread)
{
    for (size_t i = 0; i < thread->frame_count; i++) {
        if (thread->frames[i]->wire.signal)
            return true;
    }
    return false;
}

static enum weight weigh(const struct trace *trace,
                         const struct trace_thread *thread,
                         const struct posture *posture)
{
    const Pb__Group *group = &posture->group;
    bool is_main = thread->is_main || thread->id == trace->owner.pid;

    if (posture->aborts ||
        (failure_is_fault(trace->signal) &&
         (thread->is_current || has_signal_frame(thread) ||
          (trace->stop_address ? thread->top_address == trace->stop_address
                               : thread->number == 1))))
        return WEIGHT_FAILED;
    if (posture->in_handler)
        return WEIGHT_IN_HANDLER;
    if (is_main)
        return posture->parked ? WEIGHT_MAIN_PARKED : WEIGHT_MAIN;
    if (posture->parked)
        return WEIGHT_HELPER;
    if (group->state == PB__STATE__SLEEPING && !group->locked)
        return WEIGHT_SLEEPS;
    return group->call ? WEIGHT_COMMUNICATES : WEIGHT_WORKS;
}

const struct trace_thread *posture_telling(const struct trace *trace,
                                           struct index *cache)
{
    const struct trace_thread *telling = NULL;
    enum weight most = WEIGHT_HELPER;

    for (size_t i = 0; i < trace->thread_count; i++) {
        const struct trace_thread *thread = &trace->threads[i];
        enum weight weight;

        if (thread->frame_count == 0)
            continue;
        weight = weigh(trace, thread, posture_of(trace, thread, cache));
        if (!telling || weight > most) {
            telling = thread;
            most = weight;
        }
    }
    return telling;
}

bool posture_is_no_rank(const struct trace *trace)
{
    for (size_t i = 0; i < trace->thread_count; i++) {
        const struct trace_thread *thread = &trace->threads[i];

        for (size_t j = 0; j < thread->frame_count; j++) {
            if (thread->frames[j]->is_no_rank)
                return true;
        }
    }
    return trace->owner.is_launcher;
}
