#include "agent/watch/look.h"

#include <poll.h>

#include "agent/sample/halt.h"
#include "agent/watch/bursts.h"
#include "agent/watch/counted.h"
#include "agent/watch/hunters.h"
#include "agent/watch/vitals.h"
#include "common/base/clock.h"

enum {
    /* A thread must get a CPU before it yields a sample. */
    SAMPLE_TIMEOUT_MS = 150,
    SAMPLE_TIMEOUT_EACH_MS = 4,
    BLOCKED_TRIES = 4,
    CLOSER_PAUSE_MS = 10,
    CLOSER_MAX_MS = 1500,
};

struct target {
    struct rank *rank;
    struct thread *thread;
    struct sample sample;
    bool sampled;
};

/* Running threads, which are sampled all at once. */
struct batch {
    struct arena *arena;
    struct target *targets;
    pid_t *tids;
    size_t count;
};

static void batch_add(struct batch *batch, struct rank *rank,
                      struct thread *thread)
{
    size_t count = batch->count;

    ARENA_APPEND(batch->arena, batch->tids, count, thread->tid);
    ARENA_APPEND(batch->arena, batch->targets, batch->count,
                 ((struct target){.rank = rank, .thread = thread}));
}

/* Takes over sight, which may be NULL. */
static bool see(struct lens *lens, struct rank *rank, struct thread *thread,
                struct sight *sight)
{
    int64_t now_ms = clock_now_ms();
    /* Seeing may move the wires, and so must not come before reading them. */
    bool fired = thread_check_wires(thread, rank->program, now_ms);

    return (sight && thread_see(thread, sight, &lens->means, now_ms)) || fired;
}

/* A blocked thread's stack is read a moment after its registers. One that naps
 * in a loop may have run in between, and left a stack that never was. */
static struct sight *take_blocked(struct lens *lens, struct rank *rank,
                                  const struct thread *thread,
                                  const struct sample *sample,
                                  enum blocking blocking)
{
    for (int i = 0; i < BLOCKED_TRIES; i++) {
        struct sight *sight =
            sight_take(lens, &rank->process, sample, blocking);
        bool as_before =
            sight && sight->site.address == thread->now.site.address;
        struct proc_schedstat times;
        struct proc_syscall call;

        if (!sight || (sight->clean && (as_before || i > 0)))
            return sight;
        if (procfs_syscall(rank->process.dir, thread->tid, &call) == 0 &&
            !call.running &&
            procfs_schedstat(rank->process.dir, thread->tid, &times) == 0 &&
            times.run_ns == thread->now.times.run_ns)
            return sight;
        /* Some stacks always need a guess, but then they agree with before. */
        if (i == BLOCKED_TRIES - 1 && (as_before || !thread->now.sight))
            return sight;
        sight_destroy(sight);
    }
    return NULL;
}

/* Whether the stack cannot have changed in a way that matters. */
static bool is_unchanged(const struct thread *thread,
                         const struct sample *sample, enum blocking blocking)
{
    const struct sight *sight = thread->now.sight;

    return sight && sight->blocking == blocking &&
           (!thread->now.ran || sight->activity == ACTIVITY_IDLE) &&
           sight->sample.registers.pc == sample->registers.pc &&
           sight->sample.registers.value[arch.sp] ==
               sample->registers.value[arch.sp];
}

/* Sees a blocked thread now, and leaves a running one to the batch, if any. */
static bool visit(struct lens *lens, struct rank *rank, struct thread *thread,
                  struct batch *batch)
{
    int dir = rank->process.dir;
    struct sample sample = {0};
    struct proc_syscall call;
    struct proc_stat stat;
    enum blocking blocking;

    if (procfs_stat(dir, thread->tid, &stat) < 0)
        return false;
    call.running = stat.state == 'R';
    if (!call.running && procfs_syscall(dir, thread->tid, &call) < 0)
        return false;
    if (call.running) {
        struct sight *sight = counted_sight(lens, rank, thread);

        if (sight)
            return see(lens, rank, thread, sight);
        if (batch)
            batch_add(batch, rank, thread);
        return false;
    }
    thread->now.missed = false;
    sample.registers.pc = call.pc;
    sample.registers.value[arch.sp] = call.sp;
    sample.registers.known = UINT64_C(1) << arch.sp;
    blocking = blocking_of(dir, thread->tid, stat.state, &call);
    if (!is_unchanged(thread, &sample, blocking))
        return see(lens, rank, thread,
                   take_blocked(lens, rank, thread, &sample, blocking));
    thread->now.seen_ms = clock_now_ms();
    thread->now.verified = thread->now.wire.address ||
                           (thread->now.counted && thread->now.site.address);
    return false;
}

/* Without samples, the stack's memory is all that shows a running rank. */
static bool mark_changed(struct lens *lens, struct rank *rank)
{
    struct arena *arena = arena_create();
    const Pb__WorkerReply *reply =
        lens_ask(lens, &rank->process, PB__TASK__MARK, NULL, arena);
    bool changed = false;

    if (reply && reply->mark->has_mark) {
        changed = rank->mark && rank->mark != reply->mark->mark;
        rank->mark = reply->mark->mark;
    }
    arena_destroy(arena);
    return changed;
}

static bool visit_rank(struct lens *lens, struct rank *rank,
                       enum look_depth depth, struct batch *batch)
{
    bool progress = rank_check_wires(rank, clock_now_ms());
    Pb__Pause pause = PB__PAUSE__NONE;

    if (!rank_is_gone(rank)) {
        vitals_check_pause(rank);
        pause = rank->now.pause;
    }
    /* A debugger needs the debug registers, and a paused rank is in no call. */
    if (pause != PB__PAUSE__NONE) {
        rank_forget(rank);
        rank->now.pause = pause;
        return progress;
    }
    if (depth != LOOK_GLANCE) {
        vitals_check_work(rank, clock_now_ms());
        rank->now.examined = true;
    }
    if (rank_is_gone(rank))
        return progress;
    rank_list_threads(rank);
    if (rank->now.too_many_threads)
        log_seldom(&lens->crowds, LOG_LEVEL_WARNING,
                   "rank %u (pid %d) has more than %d threads, and counts as "
                   "unseen",
                   rank->number, rank->process.pid, RANK_MAX_THREADS);
    counted_note_threads(rank);
    for (size_t i = 0; i < rank->thread_count; i++) {
        struct thread *thread = &rank->threads[i];

        if ((depth != LOOK_GLANCE || thread->is_main || thread->calls_mpi) &&
            thread_read_counters(thread, rank->process.dir, clock_now_ms()) ==
                0)
            progress |= visit(lens, rank, thread, batch);
    }
    if (counted_explains(rank))
        rank->mark = 0;
    else if (!lens->means.tripwires && rank->program)
        progress |= mark_changed(lens, rank);
    return progress;
}

static void keep_sample(void *owner, size_t index, const struct sample *sample)
{
    struct batch *batch = owner;
    struct target *target = &batch->targets[index];

    target->sample = *sample;
    target->sample.stack =
        arena_copy(batch->arena, sample->stack, sample->stack_bytes);
    target->sampled = true;
}

static bool see_running(struct lens *lens, struct batch *batch,
                        enum look_depth depth)
{
    struct sampling sampling = {
        .tids = batch->tids,
        .thread_count = batch->count,
        .timeout_ms =
            SAMPLE_TIMEOUT_MS + SAMPLE_TIMEOUT_EACH_MS * (int)batch->count,
        .on_sample = keep_sample,
        .owner = batch,
    };
    int64_t began_ms = clock_now_ms();
    bool progress = false;

    if (lens->means.samples)
        sampler_run(&sampling);
    else if (lens->means.ptrace && depth >= LOOK_DUMP)
        halt_run(&sampling);
    for (size_t i = 0; i < batch->count; i++) {
        struct target *target = &batch->targets[i];
        struct thread_memory *now = &target->thread->now;

        if (target->sampled)
            progress |= see(lens, target->rank, target->thread,
                            sight_take(lens, &target->rank->process,
                                       &target->sample, BLOCKING_NONE));
        else /* It may have blocked since. */
            progress |= visit(lens, target->rank, target->thread, NULL);
        now->missed = now->seen_ms < began_ms && !target->sampled;
        if (now->seen_ms >= began_ms)
            continue;
        if (!lens->means.samples && now->sight &&
            now->sight->blocking == BLOCKING_NONE)
            now->seen_ms = clock_now_ms(); /* spares it another stop */
        else if (now->wire.address && !now->verified)
            thread_forget(target->thread); /* it may have left that call */
    }
    return progress;
}

bool look_at(struct lens *lens, struct rank *const *ranks, size_t count,
             enum look_depth depth)
{
    struct batch batch = {.arena = arena_create()};
    bool progress = false;
    size_t entries;

    for (size_t i = 0; i < count; i++)
        progress |= visit_rank(lens, ranks[i], depth, &batch);
    progress |= see_running(lens, &batch, depth);
    progress |= hunters_aim(lens, ranks, count, false, &entries);
    if (depth != LOOK_GLANCE && depth != LOOK_STACKS && !progress)
        bursts_take(lens, ranks, count, false);
    arena_destroy(batch.arena);
    return progress;
}

bool look_closer(struct lens *lens, struct rank *const *ranks, size_t count)
{
    int64_t deadline_ms = clock_now_ms() + CLOSER_MAX_MS;
    size_t entries;

    for (size_t turn = 0; clock_now_ms() < deadline_ms; turn++) {
        if (hunters_aim(lens, ranks, count, true, &entries))
            return true;
        if (bursts_take(lens, ranks, count, true) == 0 && turn >= entries)
            break;
        poll(NULL, 0, CLOSER_PAUSE_MS);
    }
    return false;
}
