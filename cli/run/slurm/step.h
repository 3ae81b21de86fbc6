/* step.h - the srun that starts an outpost on each node of an allocation. */
#ifndef CLI_RUN_SLURM_STEP_H
#define CLI_RUN_SLURM_STEP_H

#include <sys/types.h>

#include "cli/run/slurm/allocation.h"

/* For a new child of run: becomes srun, with socket as all three streams, or
 * writes there why not. agent is the agent's command line, ending with NULL. */
_Noreturn void step_exec(const struct allocation *allocation,
                         char *const *agent, int socket, pid_t run);

#endif
