#include "cli/run/watch.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/run/journal.h"
#include "common/base/text.h"
#include "common/report/render.h"
#include "common/wire/channel.h"

enum stage {
    WATCHING,
    STOPPING_AGENT,
    ENDING_JOB,
    STOPPING_DAEMON,
    STOPPING_STEP
};

struct watch {
    struct watch_options options;
    Pb__JobKey key;
    enum stage stage;
    pid_t agent, daemon, step; /* 0 once reaped */
    struct channel *channel;   /* NULL without a daemon */
    bool given_up;
    json_t *journal;
    json_t *report; /* the daemon's */
};

static void send_message(struct watch *watch, const ProtobufCMessage *message)
{
    struct error err;

    if (watch->channel && channel_send(watch->channel, message, &err) < 0)
        watch_give_up(watch, err.text);
}

static void tell(struct watch *watch, const char *text)
{
    console_say(watch->options.console, "%s", text);
    journal_add_notice(watch->journal, text);
}

/* A stopped helper must go on in order to end. */
static void terminate(pid_t helper)
{
    if (helper > 0) {
        kill(helper, SIGTERM);
        kill(helper, SIGCONT);
    }
}

void watch_give_up(struct watch *watch, const char *reason)
{
    Pb__Notice notice = PB__NOTICE__INIT;
    char *text;

    if (watch->given_up)
        return;
    watch->given_up = true;
    text = xasprintf("%s; %s", reason,
                     watch->stage == WATCHING
                         ? "the job runs on, but is no longer watched"
                         : "the job's record may be incomplete");
    tell(watch, text_scrub(text));
    /* Or the history would show a healthy job. */
    notice.text = text;
    if (watch->channel)
        channel_send(watch->channel, &notice.base, NULL);
    free(text);
    terminate(watch->agent);
}

static void print_incident(struct watch *watch, const json_t *job,
                           const json_t *incident, bool resolved)
{
    struct render_style style = render_style_for(stderr);
    char *text = NULL;
    size_t size = 0;
    FILE *out = xcheck(open_memstream(&text, &size));

    if (resolved)
        render_resolution(out, job, incident, &style);
    else
        render_incident(out, job, incident, &style);
    fclose(out);
    console_write(watch->options.console, xcheck(text));
}

static void take_change(struct watch *watch, const Pb__IncidentChange *change)
{
    json_t *report = json_loads(change->json, 0, NULL);
    const json_t *incident =
        json_array_get(json_object_get(report, "incidents"), 0);
    bool resolved = change->change == PB__CHANGE__RESOLVED;

    if (incident) {
        journal_merge(watch->journal, report);
        print_incident(watch, json_object_get(report, "job"), incident,
                       resolved);
        if (!resolved)
            watch->options.on_incident(watch->options.owner, incident);
    } else {
        tell(watch, "jobpulsed reported an incident that cannot be read");
    }
    json_decref(report);
}

static void on_message(void *owner, const ProtobufCMessage *message)
{
    struct watch *watch = owner;
    const Pb__Notice *notice = MESSAGE_AS(message, Notice, notice);
    const Pb__IncidentChange *change =
        MESSAGE_AS(message, IncidentChange, incident_change);
    const Pb__JobReport *report = MESSAGE_AS(message, JobReport, job_report);

    if (notice)
        tell(watch, notice->text);
    else if (change)
        take_change(watch, change);
    else if (report && !watch->report)
        watch->report = json_loads(report->json, 0, NULL);
}

static void disconnect(struct watch *watch)
{
    channel_destroy(watch->channel);
    watch->channel = NULL;
}

static void on_close(void *owner, const char *reason)
{
    struct watch *watch = owner;
    struct error why;

    disconnect(watch);
    if (watch->report)
        return;
    error_set(&why, "jobpulsed has %s%s", reason ? "failed: " : "ended",
              reason ? reason : "");
    watch_give_up(watch, why.text);
}

static void open_job(struct watch *watch)
{
    const struct config *config = watch->options.config;
    const struct passwd *account = getpwuid(getuid());
    Pb__JobStart start = PB__JOB_START__INIT;
    char *node = text_scrub(xstrdup(config->node));

    start.job = &watch->key;
    start.user = account ? text_scrub(xstrdup(account->pw_name))
                         : xasprintf("%u", (unsigned)getuid());
    start.command = journal_command_line(watch->options.argv);
    start.directory = text_scrub(getcwd(NULL, 0));
    watch->journal = journal_create(&start, config->cluster, node);
    send_message(watch, &start.base);
    free(start.user);
    free(start.command);
    free(start.directory);
    free(node);
}

struct watch *watch_create(struct event_base *base, const struct launch *launch,
                           const struct watch_options *options)
{
    struct watch *watch = xcalloc(1, sizeof(*watch));
    struct channel_options channel = {
        .role = PB__ROLE__CLIENT,
        .peer_role = PB__ROLE__DAEMON,
        .node = options->config->node,
        .on_message = on_message,
        .on_close = on_close,
        .owner = watch,
    };

    watch->options = *options;
    pb__job_key__init(&watch->key);
    watch->key.id = (char *)options->job_id;
    watch->key.uid = getuid();
    watch->agent = launch->agent;
    watch->daemon = launch->daemon;
    watch->step = launch->step;
    if (launch->daemon_fd >= 0)
        watch->channel = channel_create_on(base, launch->daemon_fd, &channel);
    open_job(watch);
    if (!launch->agent)
        watch_give_up(watch, launch->unwatched.text);
    return watch;
}

/* Each helper leads a process group, which holds its workers but not the job.
 */
static void kill_helper(pid_t helper)
{
    if (helper > 0) {
        kill(helper, SIGKILL);
        kill(-helper, SIGKILL);
    }
}

void watch_destroy(struct watch *watch)
{
    disconnect(watch);
    kill_helper(watch->agent);
    kill_helper(watch->daemon);
    /* Not its group: a child of srun's then cancels the step. */
    if (watch->step > 0)
        kill(watch->step, SIGKILL);
    json_decref(watch->journal);
    json_decref(watch->report);
    free(watch);
}

void watch_reaped(struct watch *watch, pid_t pid, int status)
{
    struct error why;

    if (pid == watch->daemon)
        watch->daemon = 0;
    if (pid == watch->step)
        watch->step = 0;
    if (pid != watch->agent)
        return;
    watch->agent = 0;
    if (watch->stage != WATCHING &&
        (status == 0 || status == W_EXITCODE(0, SIGTERM)))
        return;
    if (WIFSIGNALED(status))
        error_set(&why, "jobpulse-agent died of signal %d", WTERMSIG(status));
    else
        error_set(&why, "jobpulse-agent exited with status %d",
                  WEXITSTATUS(status));
    watch_give_up(watch, why.text);
}

void watch_expect_end(struct watch *watch)
{
    Pb__JobEnding ending = PB__JOB_ENDING__INIT;

    ending.job = &watch->key;
    send_message(watch, &ending.base);
}

void watch_kill_ranks(struct watch *watch)
{
    Pb__JobKill order = PB__JOB_KILL__INIT;

    order.job = &watch->key;
    send_message(watch, &order.base);
}

void watch_stop_agent(struct watch *watch)
{
    watch->stage = STOPPING_AGENT;
    terminate(watch->agent);
    if (watch->daemon > 0)
        kill(watch->daemon, SIGCONT);
}

void watch_end_job(struct watch *watch, int wait_status)
{
    Pb__JobEnd end = PB__JOB_END__INIT;

    watch->stage = ENDING_JOB;
    if (watch->agent)
        watch_give_up(watch, "jobpulse-agent does not answer");
    kill_helper(watch->agent);
    end.job = &watch->key;
    end.has_signal = WIFSIGNALED(wait_status);
    end.signal = WTERMSIG(wait_status);
    end.has_exit_code = !end.has_signal;
    end.exit_code = WEXITSTATUS(wait_status);
    journal_end(watch->journal, &end);
    send_message(watch, &end.base);
}

void watch_stop_daemon(struct watch *watch)
{
    watch->stage = STOPPING_DAEMON;
    if (watch->channel && !watch->report)
        watch_give_up(watch, "jobpulsed does not answer");
    disconnect(watch);
}

void watch_stop_step(struct watch *watch)
{
    watch->stage = STOPPING_STEP;
    terminate(watch->step);
}

bool watch_is_settled(const struct watch *watch)
{
    if (watch->stage == STOPPING_AGENT)
        return !watch->agent;
    if (watch->stage == ENDING_JOB)
        return watch->report || !watch->channel;
    return !watch->agent && !watch->daemon && !watch->step;
}

static bool holds(const json_t *array, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value))
            return true;
    return false;
}

json_t *watch_report(const struct watch *watch)
{
    json_t *report = watch->report ? watch->report : watch->journal;
    json_t *notices = json_object_get(report, "notices");
    json_t *notice;
    size_t i;

    /* Without ours, "no incident" could pass for "watched and healthy". */
    json_array_foreach (json_object_get(watch->journal, "notices"), i, notice)
        if (!holds(notices, notice))
            json_array_append(notices, notice);
    return json_incref(report);
}
