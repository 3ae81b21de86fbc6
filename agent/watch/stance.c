#include "agent/watch/stance.h"

#include "common/base/text.h"

Pb__State stance_state_of(enum activity activity)
{
    static const Pb__State states[] = {
        [ACTIVITY_UNSEEN] = PB__STATE__UNSEEN,
        [ACTIVITY_IDLE] = PB__STATE__SLEEPING,
        [ACTIVITY_PARKED] = PB__STATE__SLEEPING,
        [ACTIVITY_SLEEPING] = PB__STATE__SLEEPING,
        [ACTIVITY_COMPUTING] = PB__STATE__COMPUTING,
        [ACTIVITY_IO] = PB__STATE__IO,
        [ACTIVITY_POLLING] = PB__STATE__POLLING,
        [ACTIVITY_WAITING] = PB__STATE__WAITING,
    };

    return states[activity];
}

/* The main thread speaks for the rank, unless it has handed over to others:
 * it joins them, is at an OpenMP barrier, or sleeps while they work. */
enum weight {
    WEIGHT_NONE,
    WEIGHT_SLEEPS,
    WEIGHT_MAIN_HANDED_OVER,
    WEIGHT_MAIN_SLEEPS,
    WEIGHT_TRAPPED, /* on a lock or in a signal handler */
    WEIGHT_MAIN_TRAPPED,
    WEIGHT_WORKS,
    WEIGHT_COMMUNICATES,
    WEIGHT_MAIN,
};

static enum weight weigh(const struct thread *thread, int64_t fresh_ms)
{
    enum activity activity = thread_activity(thread, fresh_ms);
    const struct sight *sight = thread->now.sight;
    bool is_main = thread->is_main;

    if (activity == ACTIVITY_UNSEEN)
        return is_main ? WEIGHT_MAIN : WEIGHT_NONE;
    if (activity >= ACTIVITY_POLLING)
        return is_main ? WEIGHT_MAIN : WEIGHT_COMMUNICATES;
    if (activity >= ACTIVITY_COMPUTING)
        return is_main ? WEIGHT_MAIN : WEIGHT_WORKS;
    if (sight->class.in_handler ||
        (sight->class.locks && (is_main || activity != ACTIVITY_IDLE)))
        return is_main ? WEIGHT_MAIN_TRAPPED : WEIGHT_TRAPPED;
    if (activity == ACTIVITY_SLEEPING)
        return is_main ? WEIGHT_MAIN_SLEEPS : WEIGHT_SLEEPS;
    return is_main ? WEIGHT_MAIN_HANDED_OVER : WEIGHT_NONE;
}

static const struct thread *telling_thread(const struct rank *rank,
                                           int64_t fresh_ms)
{
    const struct thread *of_weight[WEIGHT_MAIN + 1] = {0};

    for (size_t i = rank->thread_count; i-- > 0;)
        of_weight[weigh(&rank->threads[i], fresh_ms)] = &rank->threads[i];
    /* A listener that waits for messages says nothing of a main thread that
     * sleeps or is stuck for reasons of its own. */
    if (of_weight[WEIGHT_MAIN_SLEEPS] || of_weight[WEIGHT_MAIN_TRAPPED])
        of_weight[WEIGHT_COMMUNICATES] = NULL;
    for (size_t weight = COUNT_OF(of_weight); weight-- > 0;) {
        if (of_weight[weight])
            return of_weight[weight];
    }
    return NULL;
}

static bool is_in_init(const struct thread *thread)
{
    return thread->now.sight &&
           text_starts_with(thread->now.sight->class.call, "MPI_Init");
}

static int64_t watched_since(const struct rank *rank)
{
    int64_t since_ms = 0;

    for (size_t i = 0; i < rank->thread_count; i++) {
        const struct thread_memory *now = &rank->threads[i].now;

        if (now->site.address && !now->counted && now->armed_ms > since_ms)
            since_ms = now->armed_ms;
    }
    return since_ms;
}

struct stance stance_of(const struct rank *rank, int64_t fresh_ms)
{
    const struct rank_memory *now = &rank->now;
    bool child_works = now->child_work_ms && now->child_work_ms >= fresh_ms;
    bool faults = now->faulted_ms && now->faulted_ms >= fresh_ms;
    struct stance stance = {.computes = child_works, .watched_ms = INT64_MAX};
    bool inert = !faults;
    bool ran = false;

    if (rank_is_gone(rank) && rank->starved)
        return stance;
    if (rank_is_gone(rank)) {
        stance.state = PB__STATE__GONE;
        stance.blocked = !child_works && !now->child_runs;
        return stance;
    }
    for (size_t i = 0; i < rank->thread_count; i++) {
        const struct thread *thread = &rank->threads[i];
        enum activity activity = thread_activity(thread, fresh_ms);

        inert &= thread_is_inert(thread, activity);
        ran |= thread->now.ran;
        stance.starved |= thread_is_starved(thread);
        stance.starting |= is_in_init(thread);
        stance.computes |= activity == ACTIVITY_COMPUTING ||
                           (activity == ACTIVITY_WAITING &&
                            (faults || thread_call_works(thread)));
    }
    stance.thread = telling_thread(rank, fresh_ms);
    if (rank_is_stopped(rank)) {
        stance.state = PB__STATE__STOPPED;
        stance.computes = stance.starved = false;
        stance.blocked = !ran;
        if (stance.blocked && rank->stopped_ms)
            stance.watched_ms = rank->stopped_ms;
    } else if (stance.thread && !now->too_many_threads) {
        stance.state =
            stance_state_of(thread_activity(stance.thread, fresh_ms));
        if (stance.state == PB__STATE__SLEEPING && child_works)
            stance.state = PB__STATE__COMPUTING;
        stance.blocked = stance.state == PB__STATE__WAITING && inert &&
                         !child_works && !now->child_runs;
        if (stance.blocked)
            stance.watched_ms = watched_since(rank);
    }
    stance.blocked &= now->examined && now->pause == PB__PAUSE__NONE;
    return stance;
}
