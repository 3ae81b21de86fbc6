#include "cli/run/supervisor.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/run/process/child.h"
#include "cli/run/watch.h"
#include "common/base/clock.h"
#include "common/base/hash.h"

#define GRACE_MS 3000       /* between SIGTERM and SIGKILL for a hung job */
#define KILL_WAIT_MS 3000   /* a rank in state D outlasts SIGKILL */
#define AGENT_WAIT_MS 2000  /* for its last reports */
#define STACKS_WAIT_MS 4000 /* more, for the stacks of ranks that died */
#define STRAGGLER_WAIT_MS                                                      \
    500                     /* a failing launcher may exit before its ranks    \
                             */
#define REPORT_WAIT_MS 5000 /* the archive may be on a slow home directory */
#define EXIT_WAIT_MS 1000   /* for the daemon, and for the shepherd */
#define ORDER_WAIT_MS 200   /* for an order to reach the agent */
#define CONSOLE_WAIT_MS 2000
#define RECHECK_US 50000

struct supervisor {
    const struct run_request *request;
    char job_id[9];
    struct allocation allocation;
    struct event_base *base;
    struct console *console;
    struct child *child;
    struct watch *watch;
    bool condemned; /* by --on-hang */
};

static void choose_job_id(struct supervisor *self)
{
    uint32_t number;

    if (getrandom(&number, sizeof(number), GRND_NONBLOCK) != sizeof(number))
        number = (uint32_t)hash_number(
            hash_number(hash_text(HASH_START, self->request->config->node),
                        (uint64_t)getpid()),
            (uint64_t)clock_wall_ms());
    snprintf(self->job_id, sizeof(self->job_id), "%08x", (unsigned)number);
}

/* Slurm's tasks are not our descendants, so they are known by a mark. An outer
 * run keeps its own. */
static void find_allocation(struct supervisor *self)
{
    struct exports *exports = self->request->exports;
    const char *outer = getenv(SCHEDULER_RUN_MARK);

    if (self->request->config->run_all_nodes)
        self->allocation = allocation_find(&scheduler_own_variables);
    if (self->allocation.job)
        exports_add(exports, SCHEDULER_RUN_MARK,
                    arena_printf(exports->arena, "%s%s%.1000s", self->job_id,
                                 outer ? "," : "", outer ? outer : ""));
}

static void on_incident(void *owner, const json_t *incident)
{
    struct supervisor *self = owner;

    if (child_status(self->child) < 0 &&
        policy_kills(self->request->on_hang, incident))
        self->condemned = true;
}

static void on_reaped(void *owner, pid_t pid, int status)
{
    watch_reaped(((struct supervisor *)owner)->watch, pid, status);
}

static void on_shepherd_lost(void *owner)
{
    watch_give_up(((struct supervisor *)owner)->watch,
                  "jobpulse-wait has died");
}

static void on_recheck(evutil_socket_t fd, short what, void *unused)
{
    (void)fd;
    (void)what;
    (void)unused;
}

/* Runs the event loop until done holds, and returns whether it does. */
static bool await(struct supervisor *self, bool (*done)(struct supervisor *),
                  int64_t deadline_ms)
{
    static const struct timeval interval = {.tv_usec = RECHECK_US};
    struct event *recheck =
        xcheck(event_new(self->base, -1, EV_PERSIST, on_recheck, NULL));
    bool finished;

    event_add(recheck, &interval);
    while (!(finished = done(self)) && clock_now_ms() < deadline_ms)
        event_base_loop(self->base, EVLOOP_ONCE);
    event_free(recheck);
    return finished;
}

static bool command_ended(struct supervisor *self)
{
    return child_status(self->child) >= 0;
}

static bool job_is_gone(struct supervisor *self)
{
    return command_ended(self) && child_signal_all(self->child, 0) == 0;
}

/* Kills anew each time, for the sake of what was forking meanwhile. */
static bool job_is_killed(struct supervisor *self)
{
    return child_signal_all(self->child, SIGKILL) == 0 && command_ended(self);
}

static bool watch_settled(struct supervisor *self)
{
    return watch_is_settled(self->watch);
}

static bool shepherd_left(struct supervisor *self)
{
    return child_is_released(self->child);
}

static bool never(struct supervisor *self)
{
    (void)self;
    return false;
}

static void end_hung_job(struct supervisor *self)
{
    int64_t grace_end_ms = clock_now_ms() + GRACE_MS;

    console_say(self->console, "ending job %s, as --on-hang asks",
                self->job_id);
    watch_expect_end(self->watch);
    event_base_loop(self->base, EVLOOP_NONBLOCK);
    child_terminate(self->child);
    /* A wrapper script dies at once, and leaves the launcher an orphan. */
    if (await(self, command_ended, grace_end_ms))
        child_terminate(self->child);
    if (!await(self, job_is_gone, grace_end_ms) &&
        !await(self, job_is_killed, clock_now_ms() + KILL_WAIT_MS))
        console_say(self->console,
                    "%zu of the job's processes outlast SIGKILL; they may be "
                    "blocked in a file system",
                    child_signal_all(self->child, 0));
    /* An srun that was killed has left its tasks running. */
    if (self->allocation.job) {
        watch_kill_ranks(self->watch);
        await(self, never, clock_now_ms() + ORDER_WAIT_MS);
    }
}

/* Returns the wait status to end with. */
static int see_job_out(struct supervisor *self)
{
    while (!command_ended(self) && !self->condemned)
        event_base_loop(self->base, EVLOOP_ONCE);
    if (!command_ended(self)) {
        end_hung_job(self);
        return W_EXITCODE(STATUS_HUNG, 0);
    }
    /* Not at the signal itself: a job that survives it is still watched. */
    if (child_was_told_to_end(self->child)) {
        watch_expect_end(self->watch);
        event_base_loop(self->base, EVLOOP_NONBLOCK);
    }
    return child_status(self->child);
}

static void close_watch(struct supervisor *self, int status)
{
    if (status != 0 && !self->condemned)
        await(self, job_is_gone, clock_now_ms() + STRAGGLER_WAIT_MS);
    watch_stop_agent(self->watch);
    await(self, watch_settled,
          clock_now_ms() + AGENT_WAIT_MS + (status ? STACKS_WAIT_MS : 0));
    watch_end_job(self->watch, status);
    child_release(self->child);
    await(self, watch_settled,
          clock_now_ms() + REPORT_WAIT_MS +
              (self->allocation.job ? CONFIG_OUTPOST_WAIT_MS : 0) +
              (self->request->config->webhook_count ? CONFIG_WEBHOOK_WAIT_MS
                                                    : 0));
    watch_stop_daemon(self->watch);
    await(self, watch_settled, clock_now_ms() + EXIT_WAIT_MS);
    watch_stop_step(self->watch);
    await(self, watch_settled, clock_now_ms() + EXIT_WAIT_MS);
    await(self, shepherd_left, clock_now_ms() + EXIT_WAIT_MS);
}

static void write_report(const char *path, const json_t *report)
{
    struct console *console;
    struct error err;

    /* A reader that never comes must not make us deaf to Ctrl-C. */
    if (output_may_block(path))
        signals_allow_end();
    if (output_write(path, report, &err) == 0)
        return;
    console = console_create();
    console_say(console, "%s", err.text);
    console_destroy(console, CONSOLE_WAIT_MS);
}

static int supervise(struct supervisor *self, const struct launch *launch,
                     int signal_fd)
{
    const struct run_request *request = self->request;
    struct child_options child = {signal_fd, on_reaped, on_shepherd_lost, self};
    struct watch_options watch = {
        .job_id = self->job_id,
        .argv = request->argv,
        .config = request->config,
        .console = console_create(),
        .on_incident = on_incident,
        .owner = self,
    };
    json_t *report;
    int status;

    self->console = watch.console;
    self->child = child_create(self->base, launch, &child);
    self->watch = watch_create(self->base, launch, &watch);
    status = see_job_out(self);
    close_watch(self, status);
    report = watch_report(self->watch);
    watch_destroy(self->watch);
    child_destroy(self->child);
    /* First, since the JSON may go to the same place. */
    console_destroy(self->console, CONSOLE_WAIT_MS);
    if (request->json_path)
        write_report(request->json_path, report);
    json_decref(report);
    return status;
}

int supervisor_run(const struct run_request *request)
{
    struct supervisor self = {.request = request};
    struct job_command command = {.argv = request->argv,
                                  .exports = request->exports};
    int status = W_EXITCODE(STATUS_NOT_EXECUTABLE, 0);
    struct launch launch;
    struct error err;
    int signal_fd;

    choose_job_id(&self);
    find_allocation(&self);
    signals_take_over(&command.signals);
    signal_fd = signals_open();
    self.base = signal_fd < 0 ? NULL : event_base_new();
    if (!self.base)
        log_error("cannot run %s: %s", request->argv[0], strerror(errno));
    else if (launch_job(&launch, &command, self.job_id, request->config,
                        &self.allocation, signal_fd, &err) < 0)
        log_error("%s", err.text);
    else
        status = supervise(&self, &launch, signal_fd);
    if (self.base)
        event_base_free(self.base);
    if (signal_fd >= 0)
        close(signal_fd);
    return status;
}
