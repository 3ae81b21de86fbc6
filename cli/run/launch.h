/* launch.h - starts the command and its watchers.
 *
 *     run -+- jobpulsed                                   a session of its own
 *          +- srun, in a Slurm allocation                 a session of its own
 *          '- jobpulse-agent                              a session of its own
 *              '- jobpulse-wait - COMMAND - ranks    in run's process group
 *
 * Under Yama a process may read only its descendants, so the agent is above the
 * ranks. Nothing depends on its survival: `run` adopts whatever it leaves. */
#ifndef CLI_RUN_LAUNCH_H
#define CLI_RUN_LAUNCH_H

#include "cli/run/process/shepherd.h"
#include "cli/run/slurm/allocation.h"
#include "common/config/config.h"

/* A pid is 0, and a descriptor -1, where that part is missing. */
struct launch {
    pid_t command;
    pid_t shepherd;
    pid_t agent;
    pid_t daemon;
    pid_t step;
    int shepherd_fd;
    int daemon_fd;
    struct error unwatched; /* why, if the agent is missing */
};

/* Starts the command once, with as many of the other parts as can be had. Call
 * after signals_take_over() and before any thread. The caller closes the
 * descriptors and reaps the children. Returns 0, or -1 if even the command
 * could not be forked. */
int launch_job(struct launch *launch, const struct job_command *command,
               const char *job_id, const struct config *config,
               const struct allocation *allocation, int signal_fd,
               struct error *err);

#endif
