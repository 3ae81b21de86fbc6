/* jobpulse-agent - finds ranks, samples them and reports facts. */
#include <limits.h>
#include <string.h>

#include "agent/agent.h"
#include "agent/proc/footprint.h"
#include "agent/trial.h"
#include "agent/worker/worker.h"
#include "common/base/text.h"
#include "common/config/program.h"

enum {
    DAEMON_FD,
    TREE,
    JOB_ID,
    READY_FD,
    SLURM_JOB,
};

static int run(struct config *config, char *const *values, struct error *err)
{
    struct agent_options options = {.daemon_fd = -1,
                                    .job_id = values[JOB_ID],
                                    .slurm_job = values[SLURM_JOB],
                                    .ready_fd = -1};
    uint64_t tree = 0;

    if (values[DAEMON_FD] && program_socket("daemon-fd", values[DAEMON_FD],
                                            &options.daemon_fd, err) < 0)
        return PROGRAM_MISUSED;
    if (values[READY_FD] && program_socket("ready-fd", values[READY_FD],
                                           &options.ready_fd, err) < 0)
        return PROGRAM_MISUSED;
    if (values[TREE] &&
        (!text_to_number(values[TREE], INT_MAX, &tree) || !tree)) {
        error_set(err, "--tree takes a process id");
        return PROGRAM_MISUSED;
    }
    if ((options.job_id && !tree) || (values[DAEMON_FD] && !options.job_id)) {
        error_set(err, "%s",
                  options.job_id ? "--job-id requires --tree"
                                 : "--daemon-fd requires --job-id");
        return PROGRAM_MISUSED;
    }
    if (options.slurm_job && !options.job_id) {
        error_set(err, "--slurm-job requires --job-id");
        return PROGRAM_MISUSED;
    }
    options.tree = (pid_t)tree;
    return agent_run(config, &options, err);
}

static const struct program program = {
    .name = "jobpulse-agent",
    .usage =
        "Usage: jobpulse-agent [OPTION]...\n"
        "Watch the jobs on this node, and report to jobpulsed.\n"
        "SIGHUP reloads the settings and the key.\n"
        "\n"
        "'jobpulse run' starts it for one job, with the first five options.\n"
        "  --tree PID       watch only the descendants of this process\n"
        "  --job-id ID      report all their ranks as this job\n"
        "  --slurm-job ID   also watch the run's processes in this Slurm job\n"
        "  --daemon-fd N    a connected socket to the daemon\n"
        "  --ready-fd N     a socket to close when the job may start\n",
    .options = {[DAEMON_FD] = "daemon-fd",
                [TREE] = "tree",
                [JOB_ID] = "job-id",
                [READY_FD] = "ready-fd",
                [SLURM_JOB] = "slurm-job"},
    .run = run,
    .self_test = trial_run,
};

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--worker") == 0)
        return worker_main();
    footprint_init();
    return program_main(&program, argc, argv);
}
