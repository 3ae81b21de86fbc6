#include "agent/watch/hunters.h"

#include "common/base/clock.h"

enum {
    MAX_HUNTERS = 4, /* in a rank, beside threads known to call MPI */
};

static const char *poll_of(const struct thread *thread)
{
    return thread_activity(thread, 0) == ACTIVITY_POLLING ? thread->now.poll
                                                          : NULL;
}

/* The call that some thread of ranks polls with, or NULL. */
static const char *find_poll(struct rank *const *ranks, size_t count)
{
    for (size_t r = 0; r < count; r++) {
        for (size_t i = 0; i < ranks[r]->thread_count; i++) {
            if (poll_of(&ranks[r]->threads[i]))
                return poll_of(&ranks[r]->threads[i]);
        }
    }
    return NULL;
}

/* Moves the entry tripwires on. Returns the most entries that a rank has. */
static size_t aim_hunts(const struct lens *lens, struct rank *rank,
                        const char *polled, uint64_t turn, bool sweep)
{
    size_t hunters = 0;
    size_t entries = 0;

    if (!lens->means.tripwires || !rank->program)
        return 0;
    for (size_t i = 0; i < rank->thread_count; i++) {
        struct thread *thread = &rank->threads[i];

        if (thread->now.site.address || !thread->now.timed_ms)
            continue;
        if (thread->is_main || thread->calls_mpi ||
            (thread_activity(thread, 0) >= ACTIVITY_SLEEPING &&
             hunters++ < MAX_HUNTERS)) {
            const char *own = poll_of(thread);

            hunt_expect(&thread->hunt, rank->program, own ? own : polled, own);
            hunt_aim(&thread->hunt, rank->program, thread->tid, turn, sweep);
            entries = rank->program->n_entries;
        }
    }
    return entries;
}

bool hunters_aim(const struct lens *lens, struct rank *const *ranks,
                 size_t count, bool sweep, size_t *entries)
{
    const char *polled = find_poll(ranks, count);
    uint64_t turn = (uint64_t)clock_now_ms();
    bool progress = false;

    *entries = 0;
    for (size_t i = 0; i < count; i++) {
        size_t own;

        progress |= rank_check_wires(ranks[i], clock_now_ms());
        own = aim_hunts(lens, ranks[i], polled, turn, sweep);
        *entries = own > *entries ? own : *entries;
    }
    return progress;
}
