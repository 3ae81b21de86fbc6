/* headcount.h - running jobs and their ranks, counted by how the jobs stand. */
#ifndef DAEMON_JOB_HEADCOUNT_H
#define DAEMON_JOB_HEADCOUNT_H

#include "daemon/job/jobs.h"
#include "daemon/job/standing.h"

struct headcount {
    uint64_t jobs[CONDITION_COUNT];
    uint64_t ranks[CONDITION_COUNT];
    int64_t longest_hang_ms;
};

/* Shown each running job. Returns whether it counts. */
typedef bool headcount_fn(void *owner, struct job *job);

struct headcount headcount_take(const struct jobs *jobs, int64_t now_ms,
                                headcount_fn *counts, void *owner);

#endif
