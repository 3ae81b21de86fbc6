#include "agent/watch/vitals.h"

#include "agent/proc/freezer.h"

enum {
    /* NUMA balancing makes even a spinning rank take a few faults. */
    WORK_FAULTS = 64,
    /* Less is a child that only starts, looks at something and exits. */
    WORK_TICKS = 3,
    MAX_MEMBERS = 256,
};

void vitals_check_pause(struct rank *rank)
{
    struct proc_status status = {0};
    char state = rank->process.stat.state;

    procfs_status(rank->process.dir, &status);
    if (status.dumping_core)
        rank->now.pause = PB__PAUSE__DUMPING_CORE;
    else if (status.tracer || state == 't')
        rank->now.pause = PB__PAUSE__DEBUGGER;
    else if (state != 'R' && freezer_holds(rank->process.dir))
        rank->now.pause = PB__PAUSE__FROZEN;
    else
        rank->now.pause = PB__PAUSE__NONE;
}

/* Wrappers, and the monitors that they start, do no work for the program. */
static bool is_offspring(const struct rank *rank, size_t index)
{
    return rank_is_gone(rank) ||
           rank_member_descends(rank, index, rank->process.pid);
}

void vitals_check_work(struct rank *rank, int64_t now_ms)
{
    struct rank_memory *now = &rank->now;
    uint64_t ticks = rank->process.stat.child_cpu_ticks;
    bool on_disk = false;

    now->child_runs = rank->member_count > MAX_MEMBERS;
    for (size_t i = 0; i < rank->member_count && i < MAX_MEMBERS; i++) {
        struct proc_stat stat;

        if (!is_offspring(rank, i) ||
            procfs_stat_of(rank->members[i].pid, &stat) < 0 ||
            stat.start_ticks != rank->members[i].start_ticks)
            continue;
        ticks += stat.cpu_ticks + stat.child_cpu_ticks;
        now->child_runs |= stat.state == 'R';
        on_disk |= stat.state == 'D';
    }
    if (on_disk || (now->examined && ticks >= now->child_ticks + WORK_TICKS))
        now->child_work_ms = now_ms;
    if (now->examined && rank->process.stat.faults >= now->faults + WORK_FAULTS)
        now->faulted_ms = now_ms;
    now->child_ticks = ticks;
    now->faults = rank->process.stat.faults;
}
