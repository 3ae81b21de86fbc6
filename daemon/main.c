/* jobpulsed - judges what agents report, and keeps the history. */
#include "common/config/program.h"
#include "daemon/server.h"
#include "daemon/service/service.h"
#include "daemon/service/verbs/health.h"

enum {
    AGENT_FD,
    CLIENT_FD,
    ARCHIVE,
    STEP_FD,
};

static int run(struct config *config, char *const *values, struct error *err)
{
    struct server_options options = {.step_fd = -1, .archive = values[ARCHIVE]};

    if (!values[AGENT_FD] && !values[CLIENT_FD] && !values[ARCHIVE] &&
        !values[STEP_FD])
        return service_run(config, err);
    if (program_socket("agent-fd", values[AGENT_FD], &options.agent_fd, err) <
            0 ||
        program_socket("client-fd", values[CLIENT_FD], &options.client_fd,
                       err) < 0)
        return PROGRAM_MISUSED;
    if (values[STEP_FD] &&
        program_socket("step-fd", values[STEP_FD], &options.step_fd, err) < 0)
        return PROGRAM_MISUSED;
    if (options.agent_fd == options.client_fd) {
        error_set(err, "--agent-fd and --client-fd must differ");
        return PROGRAM_MISUSED;
    }
    if (!options.archive) {
        error_set(err, "--archive is required");
        return PROGRAM_MISUSED;
    }
    return server_run(&options, config, err);
}

static const struct program program = {
    .name = "jobpulsed",
    .usage =
        "Usage: jobpulsed [OPTION]...\n"
        "Detect hangs in what a cluster's agents report, and keep the "
        "history.\n"
        "SIGHUP reloads the settings and the key.\n"
        "\n"
        "'jobpulse run' starts it for one job, with the first four options.\n"
        "  --agent-fd N     a connected socket to the agent\n"
        "  --client-fd M    a connected socket to the client; exit when it "
        "closes\n"
        "  --step-fd K      a socket to the srun of other nodes' agents\n"
        "  --archive FILE   keep a copy of the database in FILE\n",
    .options = {[AGENT_FD] = "agent-fd",
                [CLIENT_FD] = "client-fd",
                [ARCHIVE] = "archive",
                [STEP_FD] = "step-fd"},
    .run = run,
    .self_test = health_try_webhooks,
};

int main(int argc, char **argv)
{
    return program_main(&program, argc, argv);
}
