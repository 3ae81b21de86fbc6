/* scheduler.h - what the variables of Slurm, PBS, LSF, Grid Engine and Flux say
 * of a job. Pure functions of text that anyone can forge. */
#ifndef COMMON_SCHEDULER_H
#define COMMON_SCHEDULER_H

#include <stdbool.h>

#include "common/base/arena.h"
#include "wire.pb-c.h"

#define SCHEDULER_ID_SIZE 96

/* Lists the ids of the `jobpulse run`s that a process belongs to. Slurm passes
 * on a variable with this prefix whatever --export says. */
#define SCHEDULER_RUN_MARK "SLURM_JOBPULSE_RUN"

enum scheduler {
    SCHEDULER_NONE,
    SCHEDULER_SLURM,
    SCHEDULER_PBS,
    SCHEDULER_LSF,
    SCHEDULER_GRID_ENGINE,
    SCHEDULER_FLUX,
    SCHEDULER_COUNT,
};

struct variables {
    const char *(*get)(const void *source, const char *name); /* or NULL */
    const void *source;
};

/* Those of this process. */
extern const struct variables scheduler_own_variables;

struct scheduler_job {
    enum scheduler scheduler;
    uint32_t attempt;
    char id[SCHEDULER_ID_SIZE];
};

/* Whether id can be a job's, and is safe as a command's argument. */
bool scheduler_is_id(const char *id);

/* Whether the variables name a job. Of nested schedulers, the outer counts. */
bool scheduler_find_job(const struct variables *variables,
                        struct scheduler_job *job);

/* Such as "slurm"; NULL for SCHEDULER_NONE. */
const char *scheduler_name(enum scheduler scheduler);

/* Sets scheduler, name, partition, array_job, array_task and node, as far as
 * they are known; and first_node, if the variables tell either way. */
void scheduler_describe(enum scheduler scheduler,
                        const struct variables *variables, Pb__JobFacts *facts,
                        struct arena *arena);

#endif
