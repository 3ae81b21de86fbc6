#include "agent/watch/habit.h"

#include "common/base/clock.h"

enum {
    /* Only stacks show that a call which is stuck makes calls of its own. */
    MAX_HITS = 4,
    PAUSE_AFTER_MISS = 4,
};

/* NULL unless it is known to call MPI. */
static struct thread *main_caller(const struct rank *rank)
{
    for (size_t i = 0; i < rank->thread_count && rank->program; i++) {
        if (rank->threads[i].is_main && rank->threads[i].calls_mpi)
            return &rank->threads[i];
    }
    return NULL;
}

bool habit_aim(struct habit *habit, struct rank *rank)
{
    struct thread *thread = main_caller(rank);
    bool worthwhile =
        thread && habit->advanced && !habit->pause && habit->hits < MAX_HITS;

    habit->advanced = false;
    if (!worthwhile) {
        habit->pause -= habit->pause > 0;
        habit->hits = 0;
        return false;
    }
    rank->now.touched = true;
    hunt_aim(&thread->hunt, rank->program, thread->tid,
             (uint64_t)clock_now_ms(), false);
    return true;
}

bool habit_check(struct habit *habit, struct rank *rank)
{
    bool hit = rank_check_wires(rank, clock_now_ms());

    rank_forget(rank);
    habit->hits += hit;
    habit->pause = hit ? 0 : PAUSE_AFTER_MISS;
    return hit;
}
