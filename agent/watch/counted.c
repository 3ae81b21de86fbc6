#include "agent/watch/counted.h"

#include "common/base/clock.h"

/* A poll returns at once, so its callers' frames may be caught changing. */
#define POLL_TRIES 4

static bool take_pulse(struct rank *rank, const struct pulse_times *times)
{
    struct glimpse glimpses[BOARD_THREADS];
    int count = tap_glimpse(&rank->tap, glimpses);

    if (count >= 0)
        return pulse_update(&rank->pulse, glimpses, (size_t)count, times);
    pulse_clear(&rank->pulse);
    return false;
}

bool counted_check(const struct roster *roster, const struct config *config,
                   bool *all)
{
    const struct pulse_times times = {clock_now_ms(), config->agent.interval_ms,
                                      config->detect.stale_after_ms};
    size_t live = 0;
    size_t counted = 0;
    bool moved = false;

    for (size_t i = 0; i < roster->count; i++) {
        struct rank *rank = roster->ranks[i];

        if (take_pulse(rank, &times)) {
            moved = true;
            rank->mark = 0;
        }
        live += !rank_is_gone(rank);
        counted += rank_is_counted(rank);
    }
    if (live > 0)
        *all = counted == live;
    return moved;
}

bool counted_may_follow(const struct roster *roster)
{
    for (size_t i = 0; i < roster->count; i++) {
        if (roster->ranks[i]->lacks_probe)
            return false;
    }
    return true;
}

void counted_note_threads(struct rank *rank)
{
    for (size_t i = 0; i < rank->thread_count; i++) {
        struct thread *thread = &rank->threads[i];
        const struct beat *beat;

        if (!thread->inner_tid && rank_is_counted(rank))
            thread->inner_tid =
                procfs_inner_tid(rank->process.dir, thread->tid);
        beat = pulse_find(&rank->pulse, thread->inner_tid);
        thread->calls_mpi |= beat != NULL;
        /* Such a sight holds only for as long as the board bears it out. */
        if (thread->now.sight && thread->now.sight->sample.call &&
            (!beat || beat_waited_ms(beat) < 0))
            thread_forget(thread);
        thread->now.counted = beat && beat->last.in_call;
        if (beat && beat_polls(beat) && beat->last.call[0])
            thread_note_poll(thread, beat->last.call,
                             clock_now_ms() - beat->silent_ms);
    }
}

bool counted_explains(const struct rank *rank)
{
    for (size_t i = 0; i < rank->thread_count; i++) {
        const struct beat *beat =
            pulse_find(&rank->pulse, rank->threads[i].inner_tid);

        if (rank->threads[i].is_main && beat)
            return beat_waited_ms(beat) >= 0;
    }
    return false;
}

/* Returns whether the thread has completed no call since beat. */
static bool glimpse_again(const struct rank *rank, const struct beat *beat,
                          struct glimpse *glimpse)
{
    struct glimpse glimpses[BOARD_THREADS];
    ptrdiff_t slot = beat - rank->pulse.beats;

    if (tap_glimpse(&rank->tap, glimpses) <= slot)
        return false;
    *glimpse = glimpses[slot];
    return glimpse->tid == beat->last.tid &&
           glimpse->completed == beat->last.completed &&
           glimpse->in_call == beat->last.in_call;
}

static struct sight *take_above(struct lens *lens, struct rank *rank,
                                const struct glimpse *glimpse)
{
    struct sample sample = {.call = glimpse->call};

    if (!glimpse->call[0] || !glimpse->site.return_address)
        return NULL;
    sample.registers.pc = arch_strip_address(glimpse->site.return_address);
    registers_set(&sample.registers, arch.sp, glimpse->site.sp);
    registers_set(&sample.registers, arch.fp, glimpse->site.frame_pointer);
    return sight_take(lens, &rank->process, &sample, BLOCKING_NONE);
}

struct sight *counted_sight(struct lens *lens, struct rank *rank,
                            struct thread *thread)
{
    const struct beat *beat = pulse_find(&rank->pulse, thread->inner_tid);
    struct glimpse glimpse;

    if (lens->means.samples || !beat ||
        !(beat->last.in_call || (beat_polls(beat) && beat->spins)))
        return NULL;
    for (int i = 0; i < POLL_TRIES && glimpse_again(rank, beat, &glimpse);
         i++) {
        struct sight *sight = take_above(lens, rank, &glimpse);

        if (sight && (glimpse.in_call || sight->clean) &&
            glimpse_again(rank, beat, &glimpse))
            return sight;
        sight_destroy(sight);
        if (beat->last.in_call)
            break;
    }
    return NULL;
}
