#include "daemon/server.h"

#include <signal.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/channel.h"
#include "daemon/alerts/alerts.h"
#include "daemon/detect/detector.h"
#include "daemon/job/jobs.h"
#include "daemon/job/notices.h"
#include "daemon/reach.h"
#include "daemon/recorder.h"

/* The longest waits for the agent's last reports, and for the store. */
#define AGENT_WAIT_MS 1000
#define STORE_WAIT_MS 2000

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};

/* How far the client's job has got. */
enum stage {
    STAGE_RUNNING,
    STAGE_AWAITING_AGENT,
    STAGE_AWAITING_STORE,
    STAGE_AWAITING_ALERTS,
    STAGE_REPORTED,
};

struct server {
    struct event_base *base;
    struct event *events[2 + COUNT_OF(stop_signals)];
    size_t event_count;
    struct event *store_news; /* one of them */
    struct channel *agent;    /* each is NULL once closed */
    struct channel *client;
    struct reach reach;
    struct recorder *recorder;
    struct alerts *alerts;
    struct jobs *jobs;
    int64_t last_incident_id;

    struct job *job; /* the client's */
    enum stage stage;
    int64_t deadline_ms; /* of the stage */
    bool told_store_failure;
    bool store_is_stuck;
};

static void send_on(struct channel *channel, const ProtobufCMessage *message)
{
    struct error err;

    if (channel && channel_send(channel, message, &err) < 0)
        log_warning("%s", err.text);
}

static void ask(void *owner, const char *node, const Pb__Round *round)
{
    struct server *server = owner;

    if (server->agent && text_equal(node, channel_peer_node(server->agent)))
        send_on(server->agent, &round->base);
    else
        outposts_send(server->reach.outposts, node, &round->base);
}

static void tell(void *owner, const ProtobufCMessage *message)
{
    struct server *server = owner;

    send_on(server->client, message);
}

static void record(void *owner, const json_t *report, Pb__Change change)
{
    struct server *server = owner;

    alerts_record(server->alerts, report, change != JOB_NO_CHANGE);
}

static int64_t next_incident_id(void *owner)
{
    struct server *server = owner;

    return ++server->last_incident_id;
}

/* Takes over text. Accepts a NULL job. */
static void notify(struct job *job, char *text)
{
    if (job)
        job_notice(job, text_scrub(text));
    free(text);
}

static void tell_store_failure(struct server *server, const char *cause)
{
    if (!server->told_store_failure)
        notify(server->job, notices_store_failed(cause));
    server->told_store_failure = true;
}

static void enter(struct server *server, enum stage stage, int64_t wait_ms)
{
    server->stage = stage;
    server->deadline_ms = clock_now_ms() + wait_ms;
}

static void await_alerts(struct server *server)
{
    struct courier *courier;

    enter(server, STAGE_AWAITING_ALERTS, CONFIG_WEBHOOK_WAIT_MS);
    for (size_t i = 0; (courier = alerts_courier(server->alerts, i)); i++)
        courier_hurry(courier);
}

static void tell_arrears(struct server *server)
{
    const struct courier *courier;

    for (size_t i = 0; (courier = alerts_courier(server->alerts, i)); i++) {
        char *text = courier_arrears(courier);

        if (text)
            notify(server->job, text);
    }
}

/* Takes the client's job as far towards its report as it can go now. */
static void advance(struct server *server)
{
    struct recorder_status store;

    if (server->stage == STAGE_AWAITING_AGENT &&
        ((!server->agent && outposts_count(server->reach.outposts) == 0) ||
         clock_now_ms() >= server->deadline_ms)) {
        job_finish(server->job);
        enter(server, STAGE_AWAITING_STORE, STORE_WAIT_MS);
    }
    store = recorder_poll(server->recorder);
    if (store.failed)
        tell_store_failure(server, store.first_failure.text);
    if (server->stage == STAGE_AWAITING_STORE &&
        (store.idle || clock_now_ms() >= server->deadline_ms)) {
        server->store_is_stuck = !store.idle;
        if (server->store_is_stuck)
            tell_store_failure(server, "its file system does not answer");
        await_alerts(server);
    }
    if (server->stage != STAGE_AWAITING_ALERTS ||
        (!alerts_are_idle(server->alerts) &&
         clock_now_ms() < server->deadline_ms))
        return;
    tell_arrears(server);
    job_tell_report(server->job);
    server->stage = STAGE_REPORTED;
}

static void on_agent_message(void *owner, const ProtobufCMessage *message)
{
    struct server *server = owner;

    reach_take(&server->reach, channel_peer_node(server->agent), message);
}

static void on_outpost_left(void *server)
{
    advance(server);
}

/* The first key that the client names is its job. Returns false for others. */
static bool claim(struct server *server, const Pb__JobKey *key)
{
    struct job *job = jobs_get(server->jobs, key);

    if (!server->job)
        server->job = job;
    if (job && job == server->job)
        return server->stage == STAGE_RUNNING;
    log_warning("ignoring job %s: this daemon serves one job", key->id);
    return false;
}

static void on_client_message(void *owner, const ProtobufCMessage *message)
{
    const Pb__JobStart *start = MESSAGE_AS(message, JobStart, job_start);
    const Pb__JobEnding *ending = MESSAGE_AS(message, JobEnding, job_ending);
    const Pb__JobKill *order = MESSAGE_AS(message, JobKill, job_kill);
    const Pb__JobEnd *end = MESSAGE_AS(message, JobEnd, job_end);
    const Pb__Notice *notice = MESSAGE_AS(message, Notice, notice);
    struct server *server = owner;

    /* The client's notices say that it has given up watching. */
    if (notice && server->job) {
        job_keep_notice(server->job, notice->text);
        reach_give_up(&server->reach);
    }
    if (start && claim(server, start->job)) {
        job_start(server->job, start);
        server->reach.job = server->job;
    }
    if (ending && claim(server, ending->job))
        job_freeze(server->job);
    if (order && claim(server, order->job)) {
        send_on(server->agent, message);
        outposts_send(server->reach.outposts, NULL, message);
    }
    if (end && claim(server, end->job)) {
        job_end(server->job, end);
        reach_end(&server->reach);
        enter(server, STAGE_AWAITING_AGENT,
              outposts_count(server->reach.outposts) ? CONFIG_OUTPOST_WAIT_MS
                                                     : AGENT_WAIT_MS);
        advance(server);
    }
}

static void on_agent_close(void *owner, const char *reason)
{
    struct server *server = owner;

    if (reason)
        log_error("dropping the agent: %s", reason);
    channel_destroy(server->agent);
    server->agent = NULL;
    advance(server);
}

static void on_client_close(void *owner, const char *reason)
{
    struct server *server = owner;

    if (reason)
        log_error("dropping the client: %s", reason);
    channel_destroy(server->client);
    server->client = NULL;
    event_base_loopbreak(server->base);
}

static void on_tick(evutil_socket_t fd, short events, void *owner)
{
    struct server *server = owner;

    (void)fd;
    (void)events;
    jobs_tick(server->jobs, clock_now_ms());
    reach_tick(&server->reach, clock_now_ms());
    if (server->stage != STAGE_RUNNING)
        advance(server);
}

static void on_store_news(evutil_socket_t fd, short events, void *server)
{
    (void)fd;
    (void)events;
    advance(server);
}

static void on_stop_signal(evutil_socket_t number, short events, void *owner)
{
    struct server *server = owner;

    (void)number;
    (void)events;
    event_base_loopbreak(server->base);
}

static struct event *add_event(struct server *server, int fd, short kind,
                               event_callback_fn callback,
                               const struct timeval *period)
{
    struct event *event = xcheck(
        event_new(server->base, fd, kind | EV_PERSIST, callback, server));

    server->events[server->event_count++] = event;
    event_add(event, period);
    return event;
}

static void connect_parts(struct server *server,
                          const struct server_options *options,
                          const struct config *config)
{
    const struct timeval tick = {.tv_usec = DETECTOR_TICK_MS * 1000};
    struct job_actions actions = {ask, tell, record, next_incident_id, server};
    struct channel_options agent = {.role = PB__ROLE__DAEMON,
                                    .peer_role = PB__ROLE__AGENT,
                                    .node = config->node,
                                    .on_message = on_agent_message,
                                    .on_close = on_agent_close,
                                    .owner = server};
    struct channel_options client = {.role = PB__ROLE__DAEMON,
                                     .peer_role = PB__ROLE__CLIENT,
                                     .node = config->node,
                                     .on_message = on_client_message,
                                     .on_close = on_client_close,
                                     .owner = server};

    server->jobs = jobs_create(config, &actions);
    server->reach = (struct reach){.jobs = server->jobs,
                                   .on_agent_left = on_outpost_left,
                                   .owner = server};
    add_event(server, -1, 0, on_tick, &tick);
    server->store_news = add_event(server, recorder_fd(server->recorder),
                                   EV_READ, on_store_news, NULL);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        add_event(server, stop_signals[i], EV_SIGNAL, on_stop_signal, NULL);
    server->agent = channel_create_on(server->base, options->agent_fd, &agent);
    server->client =
        channel_create_on(server->base, options->client_fd, &client);
    if (options->step_fd >= 0)
        reach_add_step(&server->reach, server->base, options->step_fd);
}

int server_run(const struct server_options *options,
               const struct config *config, struct error *err)
{
    struct server server = {.base = event_base_new()};

    if (!server.base)
        return error_set(err, "the event loop could not start");
    server.recorder = recorder_create(options->archive, err);
    if (!server.recorder) {
        event_base_free(server.base);
        return -1;
    }
    server.alerts = alerts_create(server.base, server.recorder);
    if (alerts_configure(server.alerts, config, err) < 0)
        log_error("%s; no alert will be sent", err->text);
    connect_parts(&server, options, config);
    event_base_dispatch(server.base);
    if (server.job)
        job_finish(server.job);
    jobs_destroy(server.jobs);
    event_del(server.store_news);
    /* Signals are still caught, so that none cuts the clean-up short. */
    recorder_destroy(server.recorder,
                     server.store_is_stuck ? 0 : STORE_WAIT_MS);
    alerts_destroy(server.alerts);
    channel_destroy(server.agent);
    channel_destroy(server.client);
    reach_clear(&server.reach);
    for (size_t i = 0; i < server.event_count; i++)
        event_free(server.events[i]);
    event_base_free(server.base);
    return 0;
}
