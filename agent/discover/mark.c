#include "agent/discover/mark.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/discover/examine.h"
#include "common/base/text.h"

bool mark_is_in(const struct strings *environment, const char *run,
                const char *slurm_job)
{
    const char *runs = strings_variable(environment, SCHEDULER_RUN_MARK);

    return runs && strstr(runs, run) &&
           text_equal(strings_variable(environment, "SLURM_JOB_ID"), slurm_job);
}

int mark_examine(struct processes *processes, struct process *process,
                 const char *run)
{
    const struct process *parent =
        processes_find(processes, process->stat.parent);
    struct strings environment;

    process->in_scope = parent && parent->in_scope;
    if (process->in_scope || !examine_is_needed(processes, process) ||
        process->uid != getuid())
        return 0;
    if (strings_read(process->pid, "environ", &environment) < 0 &&
        errno == ETIMEDOUT)
        return -1;
    process->in_scope = mark_is_in(&environment, run, processes->slurm_job);
    /* The environment is empty for a moment during exec. */
    process->examined = !process->in_scope && environment.size > 0;
    free(environment.bytes);
    return 0;
}
