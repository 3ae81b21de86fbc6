#include "agent/watch/thread.h"

#include <stdio.h>

enum {
    BUSY_SHARE = 4,         /* a quarter of the time */
    MIN_TIMED_MS = 200,     /* a shorter span says little about that share */
    POLL_LASTS_MS = 120000, /* longer than a hunt takes to come round */
    POLLING_LOOKS = 2,      /* of the last 8; fewer, and it computes */
};

void thread_forget(struct thread *thread)
{
    hunt_disarm(&thread->hunt);
    tripwire_disarm(&thread->now.wire);
    sight_destroy(thread->now.sight);
    novelty_destroy(thread->now.novelty);
    thread->now = (struct thread_memory){0};
}

int thread_read_counters(struct thread *thread, int dir, int64_t now_ms)
{
    struct thread_memory *now = &thread->now;
    int64_t span_ms = now_ms - now->timed_ms;
    struct proc_schedstat times;
    struct proc_io io = now->io;

    if (procfs_schedstat(dir, thread->tid, &times) < 0)
        return -1;
    now->ran = now->timed_ms && times.run_ns != now->times.run_ns;
    if (!now->timed_ms || now->ran)
        procfs_io(dir, thread->tid, &io);
    now->moved_bytes =
        now->timed_ms && (io.read_bytes != now->io.read_bytes ||
                          io.written_bytes != now->io.written_bytes);
    now->io = io;
    now->times.run_ns = times.run_ns;
    if (now->timed_ms && span_ms < MIN_TIMED_MS)
        return 0;
    now->busy = now->timed_ms &&
                (times.runnable_ns - now->times.runnable_ns) / 1000000 >=
                    (uint64_t)span_ms / BUSY_SHARE;
    now->times = times;
    now->timed_ms = now_ms;
    return 0;
}

void thread_note_poll(struct thread *thread, const char *call, int64_t now_ms)
{
    snprintf(thread->now.poll, sizeof(thread->now.poll), "%s", call);
    thread->now.polled_ms = now_ms;
    thread->calls_mpi = true;
}

static void enter_call(struct thread *thread, const struct call_site *site)
{
    struct thread_memory *now = &thread->now;

    tripwire_disarm(&now->wire);
    novelty_destroy(now->novelty);
    now->novelty = NULL;
    now->site = *site;
    now->verified = false;
}

/* Returns whether the thread is in another call than before, or in none. */
static bool follow_call(struct thread *thread, const struct sight *sight,
                        const struct means *means, int64_t now_ms)
{
    struct thread_memory *now = &thread->now;
    bool moved = sight->site.address != now->site.address ||
                 sight->site.sp != now->site.sp;

    /* Without a tripwire, only the caller's variables tell two calls apart,
     * or that the thread has woken from one that sleeps to its end. */
    if (!means->tripwires && !now->counted)
        moved |= sight->site.fingerprint != now->site.fingerprint ||
                 (sight->class.sleeps && now->ran);
    if (moved)
        enter_call(thread, &sight->site);
    now->verified = now->wire.address || (now->counted && now->site.address);
    if (now->site.address && !now->wire.address && means->tripwires) {
        hunt_disarm(&thread->hunt);
        tripwire_arm(&now->wire, thread->tid, now->site.address);
        now->armed_ms = now_ms;
    }
    return moved && (means->tripwires || !now->counted);
}

/* Whether old, which is of the same call or loop, tells more than sight. */
static bool tells_more(const struct thread *thread, const struct sight *old,
                       const struct sight *sight)
{
    /* A thread that mostly sleeps or polls is now and then caught between. */
    if (sight->activity == ACTIVITY_COMPUTING && !sight->site.address)
        return (old->activity == ACTIVITY_SLEEPING && !thread->now.busy) ||
               (old->activity == ACTIVITY_POLLING &&
                __builtin_popcount(thread->now.idle_looks) >= POLLING_LOOKS);
    return sight->activity == ACTIVITY_WAITING &&
           old->activity == ACTIVITY_WAITING && old->class.transport &&
           !sight->class.transport && old->blocking == sight->blocking;
}

bool thread_see(struct thread *thread, struct sight *sight,
                const struct means *means, int64_t now_ms)
{
    struct thread_memory *now = &thread->now;
    struct sight *old = now->sight;
    bool was_seen = old && old->activity != ACTIVITY_UNSEEN;
    bool moved = false;

    if (sight->activity == ACTIVITY_UNSEEN && was_seen) {
        sight_destroy(sight);
        return false;
    }
    /* A signal handler interrupts a call without ending it. */
    if (sight->activity != ACTIVITY_UNSEEN &&
        (!sight->class.in_handler || sight->site.address))
        moved = follow_call(thread, sight, means, now_ms) && was_seen &&
                !old->class.in_handler;
    if (sight->activity == ACTIVITY_POLLING)
        thread_note_poll(thread, sight->class.call, now_ms);
    thread->calls_mpi |= sight->site.address != 0;
    now->idle_looks = (uint8_t)(now->idle_looks << 1 |
                                (sight->activity == ACTIVITY_POLLING ||
                                 sight->activity == ACTIVITY_SLEEPING));
    now->copied = sight->class.copies;
    now->seen_ms = now_ms;
    if (was_seen && !moved && tells_more(thread, old, sight)) {
        sight_destroy(sight);
    } else {
        sight_destroy(old);
        now->sight = sight;
    }
    return moved;
}

bool thread_check_wires(struct thread *thread, const Pb__InspectReply *program,
                        int64_t now_ms)
{
    struct catch caught = hunt_check(&thread->hunt, program);

    if (caught.poll)
        thread_note_poll(thread, caught.poll, now_ms);
    thread->calls_mpi |= caught.progress;
    return tripwire_fired(&thread->now.wire) || caught.progress;
}

enum activity thread_activity(const struct thread *thread, int64_t fresh_ms)
{
    const struct thread_memory *now = &thread->now;
    enum activity activity;

    if (!now->sight || now->seen_ms < fresh_ms)
        return ACTIVITY_UNSEEN;
    activity = now->sight->activity;
    if (activity == ACTIVITY_SLEEPING && now->poll[0] && !now->site.address &&
        now->seen_ms - now->polled_ms < POLL_LASTS_MS)
        return ACTIVITY_POLLING;
    if ((activity == ACTIVITY_SLEEPING || activity == ACTIVITY_PARKED) &&
        now->busy && now->sight->blocking != BLOCKING_NONE)
        return ACTIVITY_COMPUTING;
    return activity;
}

bool thread_call_works(const struct thread *thread)
{
    return thread->now.moved_bytes || novelty_shows_work(thread->now.novelty);
}

bool thread_spins_in_call(const struct thread *thread)
{
    return thread->now.verified &&
           thread->now.sight->activity == ACTIVITY_WAITING &&
           thread->now.sight->blocking == BLOCKING_NONE;
}

bool thread_is_starved(const struct thread *thread)
{
    return thread->now.missed || (thread_spins_in_call(thread) &&
                                  !novelty_is_known(thread->now.novelty));
}

bool thread_is_inert(const struct thread *thread, enum activity activity)
{
    switch (activity) {
    case ACTIVITY_IDLE:
        return true;
    case ACTIVITY_PARKED:
        return !thread->now.ran || thread->now.sight->blocking == BLOCKING_NONE;
    case ACTIVITY_WAITING:
        return (thread->now.wire.address || thread->now.counted) &&
               !thread_call_works(thread);
    default:
        return false;
    }
}
