#include "daemon/job/headcount.h"

#include <sys/param.h>

struct count {
    int64_t now_ms;
    headcount_fn *counts;
    void *owner;
    struct headcount headcount;
};

static void count_job(void *owner, struct job *job)
{
    struct count *count = owner;
    struct headcount *headcount = &count->headcount;
    struct standing standing;

    if (job_has_ended(job) || !count->counts(count->owner, job))
        return;
    standing = standing_of(job, count->now_ms);
    headcount->jobs[standing.condition]++;
    headcount->ranks[standing.condition] += standing.ranks;
    if (standing.condition == CONDITION_HUNG)
        headcount->longest_hang_ms =
            MAX(headcount->longest_hang_ms, standing.for_ms);
}

struct headcount headcount_take(const struct jobs *jobs, int64_t now_ms,
                                headcount_fn *counts, void *owner)
{
    struct count count = {.now_ms = now_ms, .counts = counts, .owner = owner};

    jobs_each(jobs, count_job, &count);
    return count.headcount;
}
