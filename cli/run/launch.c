#include "cli/run/launch.h"

#include <errno.h>
#include <jansson.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/descriptors.h"
#include "cli/paths.h"
#include "cli/run/slurm/step.h"
#include "common/base/arena.h"
#include "common/base/text.h"
#include "common/config/keys.h"

#define READY_WAIT_MS 2000

/* Each pair of sockets has the end of the process named first at [0]. */
struct plan {
    struct arena *arena;
    const struct job_command *command;
    const char *job_id;
    const struct config *config;
    const struct allocation *allocation;
    int signal_fd;
    pid_t run;
    char *agent_path, *daemon_path, *runs_path;
    int run_shepherd[2], run_daemon[2], agent_daemon[2], agent_shepherd[2];
    int step_daemon[2];
};

static void close_end(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static char *number_text(const struct plan *plan, int number)
{
    return arena_printf(plan->arena, "%d", number);
}

/* words ends with NULL. The settings go as overrides because the file may have
 * been a pipe, or may have changed since we read it. */
static char **with_settings(const struct plan *plan, char *const *words)
{
    char **argv = NULL;
    size_t argc = 0;

    for (; *words; words++)
        ARENA_APPEND(plan->arena, argv, argc, *words);
    for (size_t i = 0; i < plan->config->setting_count; i++) {
        if (text_starts_with(plan->config->settings[i], KEY_WEBHOOKS))
            continue;
        ARENA_APPEND(plan->arena, argv, argc, "--set");
        ARENA_APPEND(plan->arena, argv, argc, plan->config->settings[i]);
    }
    ARENA_APPEND(plan->arena, argv, argc, NULL);
    return argv;
}

static _Noreturn void exec_helper(const struct plan *plan, char *const *words,
                                  const int *keep, size_t keep_count)
{
    char **argv = with_settings(plan, words);

    setsid();
    descriptors_keep_only(keep, keep_count);
    signals_reset();
    execv(argv[0], argv);
    _exit(STATUS_NOT_EXECUTABLE);
}

static _Noreturn void become_daemon(const struct plan *plan)
{
    int webhooks = plan->config->webhook_count
                       ? config_to_memory(plan->config, KEY_WEBHOOKS)
                       : -1;
    int fds[4] = {plan->agent_daemon[1], plan->run_daemon[1]};
    size_t fd_count = 2, word_count = 7;
    char *words[14] = {
        plan->daemon_path,
        "--agent-fd",
        number_text(plan, fds[0]),
        "--client-fd",
        number_text(plan, fds[1]),
        "--archive",
        arena_printf(plan->arena, "%s/%s.db", plan->runs_path, plan->job_id),
    };

    if (webhooks >= 0) {
        fds[fd_count++] = webhooks;
        words[word_count++] = "--config";
        words[word_count++] =
            arena_printf(plan->arena, "/proc/self/fd/%d", webhooks);
    } else if (plan->config->webhook_count) {
        log_error("passing on the web hooks: %s; no alert will be sent",
                  strerror(errno));
    }
    if (plan->step_daemon[1] >= 0) {
        fds[fd_count++] = plan->step_daemon[1];
        words[word_count++] = "--step-fd";
        words[word_count++] = number_text(plan, plan->step_daemon[1]);
    }
    /* From outside the allocation, a suspended job looks like lost nodes. */
    if (plan->allocation->job && !plan->allocation->node) {
        words[word_count++] = "--set";
        words[word_count] = "detect.node_lost_after=30d";
    }
    exec_helper(plan, words, fds, fd_count);
}

/* Only processes that start after the agent is ready are traced. */
static void await_agent(struct plan *plan)
{
    struct pollfd agent = {.fd = plan->agent_shepherd[1], .events = POLLIN};

    close_end(&plan->agent_shepherd[0]);
    if (agent.fd >= 0)
        poll(&agent, 1, READY_WAIT_MS);
    close_end(&plan->agent_shepherd[1]);
}

static pid_t fork_shepherd(struct plan *plan)
{
    pid_t pid = fork();

    if (pid == 0) {
        close_end(&plan->run_shepherd[0]);
        await_agent(plan);
        shepherd_main(plan->command, plan->run_shepherd[1], plan->signal_fd,
                      plan->run);
    }
    return pid;
}

static _Noreturn void become_agent(struct plan *plan)
{
    pid_t shepherd = fork_shepherd(plan);
    const char *node =
        config_is_given(plan->config, "node") ? NULL : plan->allocation->node;
    int fds[] = {plan->agent_daemon[0], plan->agent_shepherd[0]};
    char *words[] = {
        plan->agent_path,
        "--daemon-fd",
        number_text(plan, fds[0]),
        "--ready-fd",
        number_text(plan, fds[1]),
        "--tree",
        number_text(plan, shepherd),
        "--job-id",
        (char *)plan->job_id,
        plan->allocation->job ? "--slurm-job" : NULL,
        (char *)plan->allocation->job,
        node ? "--set" : NULL,
        arena_printf(plan->arena, "node=%s", node ? node : ""),
        NULL,
    };

    if (shepherd < 0)
        _exit(STATUS_FAILED);
    exec_helper(plan, words, fds, COUNT_OF(fds));
}

static int connect_pair(int type, int pair[2])
{
    return socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, pair);
}

static int find_paths(struct plan *plan, struct error *err)
{
    struct arena *arena = plan->arena;

    plan->agent_path = arena_take(arena, paths_program("jobpulse-agent", err));
    plan->daemon_path = arena_take(arena, paths_program("jobpulsed", err));
    plan->runs_path = arena_take(arena, paths_runs(err));
    return plan->agent_path && plan->daemon_path && plan->runs_path ? 0 : -1;
}

static int cannot_watch(struct launch *launch)
{
    return error_set(&launch->unwatched, "cannot start the watcher: %s",
                     strerror(errno));
}

static int start_watchers(struct launch *launch, struct plan *plan)
{
    pid_t pid;

    if (find_paths(plan, &launch->unwatched) < 0)
        return -1;
    if ((allocation_needs_step(plan->allocation) &&
         connect_pair(SOCK_STREAM, plan->step_daemon) < 0) ||
        connect_pair(SOCK_STREAM, plan->run_daemon) < 0 ||
        connect_pair(SOCK_STREAM, plan->agent_daemon) < 0 || (pid = fork()) < 0)
        return cannot_watch(launch);
    if (pid == 0)
        become_daemon(plan);
    launch->daemon = pid;
    launch->daemon_fd = plan->run_daemon[0];
    plan->run_daemon[0] = -1;
    pid = connect_pair(SOCK_STREAM, plan->agent_shepherd) < 0 ? -1 : fork();
    if (pid == 0)
        become_agent(plan);
    if (pid < 0)
        cannot_watch(launch);
    close_end(&plan->agent_shepherd[0]);
    close_end(&plan->agent_shepherd[1]);
    if (pid < 0)
        return -1;
    launch->agent = pid;
    return 0;
}

/* The command does not wait for it. */
static void start_step(struct launch *launch, const struct plan *plan)
{
    char *words[] = {plan->agent_path,
                     "--job-id",
                     (char *)plan->job_id,
                     "--slurm-job",
                     (char *)plan->allocation->job,
                     NULL};
    pid_t pid = fork();

    if (pid == 0)
        step_exec(plan->allocation, with_settings(plan, words),
                  plan->step_daemon[0], plan->run);
    if (pid < 0)
        dprintf(plan->step_daemon[0], "cannot run srun: %s\n", strerror(errno));
    else
        launch->step = pid;
}

static void await_start(struct launch *launch, struct plan *plan)
{
    struct pollfd source = {.fd = plan->run_shepherd[0], .events = POLLIN};
    struct note note;
    int rc;

    close_end(&plan->run_shepherd[1]);
    while ((rc = shepherd_receive(source.fd, &note)) == 0)
        poll(&source, 1, -1);
    if (rc < 0 || note.kind != NOTE_STARTED)
        return;
    launch->command = note.value;
    launch->shepherd = note.pid;
    launch->shepherd_fd = source.fd;
    plan->run_shepherd[0] = -1;
}

static int start_alone(struct launch *launch, const struct job_command *command,
                       struct error *err)
{
    launch->command = fork();
    if (launch->command == 0)
        shepherd_exec(command);
    if (launch->command < 0)
        return error_set(err, "cannot run %s: %s", command->argv[0],
                         strerror(errno));
    return 0;
}

int launch_job(struct launch *launch, const struct job_command *command,
               const char *job_id, const struct config *config,
               const struct allocation *allocation, int signal_fd,
               struct error *err)
{
    struct plan plan = {
        .arena = arena_create(),
        .command = command,
        .job_id = job_id,
        .config = config,
        .allocation = allocation,
        .signal_fd = signal_fd,
        .run = getpid(),
        .run_shepherd = {-1, -1},
        .run_daemon = {-1, -1},
        .agent_daemon = {-1, -1},
        .agent_shepherd = {-1, -1},
        .step_daemon = {-1, -1},
    };

    *launch = (struct launch){.shepherd_fd = -1, .daemon_fd = -1};
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (connect_pair(SOCK_SEQPACKET, plan.run_shepherd) < 0) {
        cannot_watch(launch);
    } else {
        if (start_watchers(launch, &plan) < 0)
            fork_shepherd(&plan);
        await_start(launch, &plan);
        if (launch->agent && launch->command && plan.step_daemon[0] >= 0)
            start_step(launch, &plan);
    }
    for (int end = 0; end < 2; end++) {
        close_end(&plan.run_shepherd[end]);
        close_end(&plan.run_daemon[end]);
        close_end(&plan.agent_daemon[end]);
        close_end(&plan.step_daemon[end]);
    }
    arena_destroy(plan.arena);
    return launch->command ? 0 : start_alone(launch, command, err);
}
