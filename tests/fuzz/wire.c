/* Wire messages: from agents' frames, through the daemon's jobs and diagnoses,
 * to the store, alerts and rendered reports. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/report/dump.h"
#include "common/store/store.h"
#include "common/wire/channel.h"
#include "daemon/alerts/event.h"
#include "daemon/alerts/formats.h"
#include "daemon/alerts/routing.h"
#include "daemon/job/dump.h"
#include "daemon/reach.h"
#include "inputs.pb-c.h"
#include "tests/fuzz/lib/check.h"
#include "tests/fuzz/lib/mutate.h"
#include "tests/fuzz/lib/questions.h"
#include "tests/fuzz/lib/surroundings.h"

enum {
    NODES = 3,
    /* These keep a run short. */
    MAX_STEPS = 12,
    MAX_QUERIES = 3,
    MAX_STEP_SECONDS = 16,
    MAX_SECONDS = 40,
    MAX_GAP_SECONDS = 100000,
};

const ProtobufCMessageDescriptor *const mutate_type = &fuzz__wire__descriptor;

static const char *const names[NODES] = {"n1", "n2", "gpu3"};

struct node {
    struct cluster *cluster;
    struct bufferevent *stream; /* the agent's end */
    struct channel *agent;
    struct channel *daemon; /* NULL once it has dropped the agent */
    Pb__Report *report;     /* or NULL */
    uint64_t round;         /* to be answered, or 0 */
    bool advances;
};

struct cluster {
    struct event_base *base;
    struct node nodes[NODES];
    struct reach reach;
    struct job *job;
    struct dump *dump;
    int64_t last_incident_id;
    unsigned seconds;
    unsigned queries;
};

static void ask(void *owner, const char *name, const Pb__Round *round)
{
    struct cluster *cluster = owner;

    for (size_t i = 0; i < NODES; i++) {
        if (text_equal(name, names[i]))
            cluster->nodes[i].round = round->number;
    }
}

static void check_alert(const json_t *job, const json_t *incident)
{
    json_t *causes = routing_causes(incident);
    json_t *alert = json_pack("{ss ss ss so}", "id", "a", "topic", "t",
                              "opened", "2024-01-01T00:00:00.000Z", "subject",
                              event_subject(job, json_array_get(causes, 0)));
    json_t *event =
        event_create(EVENT_OPENED, alert, NULL, job, incident, NULL, 1);
    char *slack = formats_body(WEBHOOK_SLACK, event, 1);
    char *manager = formats_body(WEBHOOK_ALERTMANAGER, event, 1);

    check_text(slack);
    check_text(manager);
    free(slack);
    free(manager);
    json_decref(event);
    json_decref(alert);
    json_decref(causes);
}

static void record(void *owner, const json_t *report, Pb__Change change)
{
    (void)owner;
    if (change == PB__CHANGE__OPENED)
        check_alert(json_object_get(report, "job"),
                    json_array_get(json_object_get(report, "incidents"), 0));
    else if (change == PB__CHANGE__UPDATED)
        check_report(report);
}

static int64_t next_incident_id(void *cluster)
{
    return ++((struct cluster *)cluster)->last_incident_id;
}

static void on_message(void *owner, const ProtobufCMessage *message)
{
    const Pb__Report *report = MESSAGE_AS(message, Report, report);
    const Pb__JobStart *start = MESSAGE_AS(message, JobStart, job_start);
    const Pb__UnknownWorld *unknown =
        MESSAGE_AS(message, UnknownWorld, unknown_world);
    const Pb__Query *query = MESSAGE_AS(message, Query, query);
    struct node *node = owner;
    struct cluster *cluster = node->cluster;
    const char *name = channel_peer_node(node->daemon);

    reach_take(&cluster->reach, name, message);
    if (report && cluster->dump)
        dump_take(cluster->dump, name, report);
    if (start)
        job_describe(cluster->job, name, start);
    if (unknown)
        job_world_left(cluster->job, unknown->world, name, surroundings_now_ms);
    if (query && cluster->queries++ < MAX_QUERIES) {
        json_t *stored = job_snapshot(cluster->job);

        questions_ask(stored, query->json);
        json_decref(stored);
    }
}

static void on_close(void *owner, const char *reason)
{
    struct node *node = owner;

    CHECK(reason && *reason);
    channel_destroy(node->daemon);
    node->daemon = NULL;
}

static void connect_node(struct cluster *cluster, size_t index)
{
    struct node *node = &cluster->nodes[index];
    struct channel_options daemon = {.role = PB__ROLE__DAEMON,
                                     .peer_role = PB__ROLE__AGENT,
                                     .on_message = on_message,
                                     .on_close = on_close,
                                     .owner = node};
    struct channel_options agent = {.role = PB__ROLE__AGENT,
                                    .peer_role = PB__ROLE__DAEMON,
                                    .node = names[index]};
    struct bufferevent *ends[2];

    CHECK(bufferevent_pair_new(cluster->base, 0, ends) == 0);
    node->cluster = cluster;
    node->stream = ends[0];
    node->agent = channel_create(ends[0], &agent);
    node->daemon = channel_create(ends[1], &daemon);
}

static void start_daemon(struct cluster *cluster)
{
    const struct job_actions actions = {.ask = ask,
                                        .record = record,
                                        .next_incident_id = next_incident_id,
                                        .owner = cluster};

    cluster->reach.jobs = jobs_create(surroundings_config(), &actions);
    cluster->job = jobs_get(cluster->reach.jobs, surroundings_report().job);
    cluster->reach.job = cluster->job;
}

static void restart_daemon(struct cluster *cluster)
{
    struct error err;
    struct store *store = xcheck(store_open_memory(&err));
    json_t *report = job_snapshot(cluster->job);

    CHECK(store_put(store, report, &err) == 0);
    json_decref(report);
    report = store_get_report(store, 1, &err);
    CHECK(report);
    jobs_destroy(cluster->reach.jobs);
    start_daemon(cluster);
    job_restore(cluster->job, report, surroundings_now_ms);
    json_decref(report);
    store_close(store);
}

/* Always of the one job that is checked. */
static void send_report(struct node *node, unsigned passed_ms)
{
    Pb__Report report;

    node->report->sequence++;
    node->report->progress += node->advances;
    node->report->still_ms += node->advances ? 0 : passed_ms;
    node->report->blocked_ms += passed_ms;
    report = *node->report;
    report.job = surroundings_report().job;
    if (node->round) {
        report.has_round = true;
        report.round = node->round;
    }
    node->round = 0;
    channel_send(node->agent, &report.base, NULL);
}

static void pass_time(struct cluster *cluster, unsigned ms)
{
    surroundings_now_ms += ms;
    for (size_t i = 0; i < NODES; i++) {
        if (cluster->nodes[i].report)
            send_report(&cluster->nodes[i], ms);
    }
    event_base_loop(cluster->base, EVLOOP_NONBLOCK);
    jobs_tick(cluster->reach.jobs, surroundings_now_ms);
    reach_tick(&cluster->reach, surroundings_now_ms);
}

static void take_step(struct cluster *cluster, const Fuzz__Step *step)
{
    struct node *node = &cluster->nodes[step->node % NODES];
    const ProtobufCMessage *others[] = {
        (void *)step->no_ranks, (void *)step->unknown_world,
        (void *)step->start, (void *)step->query};
    unsigned seconds = MIN(step->seconds, MAX_STEP_SECONDS);

    if (step->daemon_restarts)
        restart_daemon(cluster);
    if (step->stream.len > 0)
        bufferevent_write(node->stream, step->stream.data, step->stream.len);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (others[i])
            channel_send(node->agent, others[i], NULL);
    }
    if (step->report) {
        node->report = step->report;
        node->advances = step->advances;
        send_report(node, 0);
    }
    if (step->falls_silent)
        node->report = NULL;
    event_base_loop(cluster->base, EVLOOP_NONBLOCK);
    if (step->gap_seconds)
        pass_time(cluster, 1000 * MIN(step->gap_seconds, MAX_GAP_SECONDS));
    for (; seconds > 0 && cluster->seconds++ < MAX_SECONDS; seconds--)
        pass_time(cluster, 1000);
}

/* What `jobpulse stacks` and `jobpulse top` would be given. */
static void check_views(struct cluster *cluster)
{
    const struct render_style style = {.columns = 80};
    char *text = NULL;
    size_t size = 0;
    FILE *out = xcheck(open_memstream(&text, &size));
    json_t *view;

    cluster->dump = dump_begin(cluster->job, true, surroundings_now_ms);
    dump_pursue(cluster->dump, cluster->job, surroundings_now_ms, ask, cluster);
    pass_time(cluster, 1000);
    view = dump_result(cluster->dump);
    check_json(view);
    dump_render(out, view, &style);
    fclose(out);
    check_text(text);
    free(text);
    json_decref(view);
    dump_destroy(cluster->dump);
    view = job_activity(cluster->job, surroundings_now_ms);
    if (view)
        check_json(view);
    json_decref(view);
}

static void play(struct cluster *cluster, const Fuzz__Wire *input)
{
    Pb__JobStart start = PB__JOB_START__INIT;
    json_t *report;

    job_start(cluster->job, &start);
    for (size_t i = 0; i < MIN(input->n_steps, MAX_STEPS); i++)
        take_step(cluster, input->steps[i]);
    check_views(cluster);
    if (input->ended_on_purpose)
        job_freeze(cluster->job);
    if (input->end)
        job_end(cluster->job, input->end);
    job_finish(cluster->job);
    report = job_snapshot(cluster->job);
    check_report(report);
    json_decref(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Fuzz__Wire *input = mutate_unpack(data, size);
    struct cluster cluster = {0};

    if (!input)
        return 0;
    surroundings_reset();
    cluster.base = xcheck(event_base_new());
    start_daemon(&cluster);
    for (size_t i = 0; i < NODES; i++)
        connect_node(&cluster, i);
    play(&cluster, input);
    for (size_t i = 0; i < NODES; i++) {
        channel_destroy(cluster.nodes[i].agent);
        channel_destroy(cluster.nodes[i].daemon);
    }
    jobs_destroy(cluster.reach.jobs);
    reach_clear(&cluster.reach);
    event_base_free(cluster.base);
    mutate_release(input);
    return 0;
}
