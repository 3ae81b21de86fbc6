#include "daemon/service/service.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/supervisor.h"
#include "common/base/text.h"
#include "common/config/program.h"
#include "daemon/actions/actions.h"
#include "daemon/actions/audit.h"
#include "daemon/alerts/alerts.h"
#include "daemon/detect/detector.h"
#include "daemon/job/jobkey.h"
#include "daemon/service/bearer.h"
#include "daemon/service/intake.h"
#include "daemon/service/leases.h"
#include "daemon/service/metrics.h"
#include "daemon/service/queries.h"
#include "daemon/service/quota.h"
#include "daemon/service/receipts.h"
#include "daemon/service/verbs/admins.h"
#include "daemon/service/verbs/stacks.h"
#include "daemon/web/web.h"

#define STORE_WAIT_MS 10000

static void ask(void *owner, const char *node, const Pb__Round *round)
{
    struct service *service = owner;

    peers_send(service->peers, node, &round->base);
}

void service_tell_owner(struct service *service, struct job *job)
{
    json_t *report = service->config->report_file ? job_snapshot(job) : NULL;

    if (bearer_is_news(report))
        bearer_post(service->bearer, report, clock_now_ms());
    json_decref(report);
}

/* The file follows each change of an incident, and the job's end. */
static void consider_owner(struct service *service, const json_t *report,
                           Pb__Change change)
{
    Pb__JobKey key = jobkey_of_report(report);
    struct job *job =
        bearer_is_news(report) ? jobs_find(service->jobs, &key) : NULL;

    if (job && (change != JOB_NO_CHANGE || job_has_ended(job)))
        service_tell_owner(service, job);
}

/* The last daemon may not have got its reports through. */
static void remind_owner(void *service, struct job *job)
{
    service_tell_owner(service, job);
}

static int send_to(void *owner, const char *node,
                   const ProtobufCMessage *message)
{
    struct service *service = owner;

    return peers_send(service->peers, node, message);
}

static void record(void *owner, const json_t *report, Pb__Change change)
{
    struct service *service = owner;
    const json_t *incident =
        json_array_get(json_object_get(report, "incidents"), 0);

    alerts_record(service->alerts, report, change != JOB_NO_CHANGE);
    consider_owner(service, report, change);
    if (change == PB__CHANGE__OPENED)
        metrics_count_incident(service->metrics, incident);
    if (change != JOB_NO_CHANGE)
        log_warning(
            "job %s: %s %s: %s",
            json_string_value(
                json_object_get(json_object_get(report, "job"), "id")),
            json_string_value(json_object_get(incident, "kind")),
            change == PB__CHANGE__RESOLVED
                ? "resolved"
                : json_string_value(json_object_get(incident, "certainty")),
            json_string_value(json_object_get(incident, "summary")));
}

static int64_t next_incident_id(void *owner)
{
    struct service *service = owner;

    return ++service->last_incident_id;
}

static int64_t connected_ms(void *owner, const char *node)
{
    const struct service *service = owner;

    return peers_connected_ms(service->peers, node);
}

static void on_job_over(void *service, struct job *job, const Pb__JobEnd *end)
{
    intake_close(service, job, end);
}

static void on_message(void *owner, const char *node,
                       const ProtobufCMessage *message)
{
    const Pb__Query *query = MESSAGE_AS(message, Query, query);
    const Pb__OwnerReceipt *receipt =
        MESSAGE_AS(message, OwnerReceipt, owner_receipt);
    struct service *service = owner;

    metrics_count_message(service->metrics);
    stacks_overhear(service->stacks, node, message);
    if (query)
        queries_take(service, node, query);
    else if (receipt)
        bearer_take_receipt(service->bearer, node, receipt);
    else
        intake_message(service, node, message);
}

static void on_tick(evutil_socket_t fd, short events, void *owner)
{
    struct service *service = owner;
    int64_t now_ms = clock_now_ms();

    (void)fd;
    (void)events;
    jobs_tick(service->jobs, now_ms);
    stacks_tick(service->stacks, now_ms);
    upkeep_tick(&service->upkeep, service->recorder, service->searcher,
                &service->config->retention, now_ms);
    leases_tick(service->leases, now_ms);
    actions_tick(service->actions, now_ms);
    alerts_tick(service->alerts, now_ms);
    bearer_tick(service->bearer, now_ms);
    quota_tick(service->quota, now_ms);
    receipts_tick(service->receipts, now_ms);
    web_tick(service->web, now_ms);
}

static void on_store_news(evutil_socket_t fd, short events, void *recorder)
{
    (void)fd;
    (void)events;
    recorder_poll(recorder);
}

static void open_web(struct service *service, const struct site *site)
{
    web_open(service->web, site);
    alerts_link_to(service->alerts, web_url(service->web));
}

static int reload(void *owner, struct error *err)
{
    struct service *service = owner;
    struct config *fresh = program_load_config(err);
    struct config old = *service->config;
    struct site site;
    int rc = fresh ? site_read(&fresh->web, &site, err) : -1;

    if (fresh && (!text_equal(fresh->cluster, old.cluster) ||
                  !text_equal(fresh->daemon.listen, old.daemon.listen) ||
                  !text_equal(fresh->daemon.database, old.daemon.database)))
        rc =
            error_set(err, "changing cluster, daemon.listen or daemon.database "
                           "takes a restart");
    if (rc == 0)
        rc = peers_load_key(service->peers, fresh, err);
    if (rc == 0)
        rc = alerts_configure(service->alerts, fresh, err);
    if (rc == 0) {
        *service->config = *fresh;
        *fresh = old;
        service->upkeep.due_ms = 0;
        admins_destroy(service->admins);
        service->admins = admins_resolve(service->config->daemon.admins);
        open_web(service, &site);
    }
    config_destroy(fresh);
    log_set_level(service->config->log_level);
    return rc;
}

/* Two daemons would give two incidents the same id. The lock lasts until we
 * exit, and has a file of its own since SQLite's locks end with any close(). */
static int claim_database(const char *path, struct error *err)
{
    char *lock = xasprintf("%s.lock", path);
    int fd = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    free(lock);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        return 0;
    return error_set(err, "opening %s: %s", path,
                     errno == EWOULDBLOCK ? "another jobpulsed is using it"
                                          : strerror(errno));
}

/* Before anything is written, so that a bad file stays as it was found. */
static int check_database(const char *path, struct error *err)
{
    struct store *store;

    if (access(path, F_OK) < 0)
        return 0;
    store = store_open_snapshot(path, err);
    if (!store)
        return error_set(err, "%s; it has not been changed", err->text);
    store_close(store);
    return 0;
}

static struct recorder *start_reader(const char *path, struct error *err)
{
    struct store *store = store_open(path, err);

    return store ? recorder_create_on(store, err) : NULL;
}

static int open_database(struct service *service, struct error *err)
{
    const char *path = service->config->daemon.database;
    struct store *writer;

    umask(0077);
    if (claim_database(path, err) < 0 || check_database(path, err) < 0 ||
        !(writer = store_open(path, err)))
        return -1;
    service->reader = store_open(path, err);
    if (!service->reader || audit_recover(writer, err) < 0 ||
        (service->last_incident_id = store_last_incident_id(writer, err)) < 0) {
        store_close(writer);
        return -1;
    }
    service->recorder = recorder_create_on(writer, err);
    if (!service->recorder || !(service->fetcher = start_reader(path, err)) ||
        !(service->searcher = start_reader(path, err)))
        return -1;
    service->alerts = alerts_create(service->base, service->recorder);
    return alerts_configure(service->alerts, service->config, err);
}

static struct event *listen_to(struct service *service,
                               struct recorder *recorder)
{
    struct event *news =
        xcheck(event_new(service->base, recorder_fd(recorder),
                         EV_READ | EV_PERSIST, on_store_news, recorder));

    event_add(news, NULL);
    return news;
}

static void serve(struct service *service)
{
    const struct timeval period = {.tv_usec = DETECTOR_TICK_MS * 1000};
    struct event *tick =
        xcheck(event_new(service->base, -1, EV_PERSIST, on_tick, service));
    struct event *news[] = {listen_to(service, service->recorder),
                            listen_to(service, service->fetcher),
                            listen_to(service, service->searcher)};

    event_add(tick, &period);
    jobs_each(service->jobs, remind_owner, service);
    log_info("listening on %s", service->config->daemon.listen);
    supervisor_run(service->base, reload, service);
    event_free(tick);
    for (size_t i = 0; i < COUNT_OF(news); i++)
        event_free(news[i]);
    actions_drain(service->actions);
    /* They go on, and the next daemon takes them up. */
    jobs_save(service->jobs);
}

int service_run(struct config *config, struct error *err)
{
    struct service service = {.base = xcheck(event_base_new()),
                              .config = config};
    struct job_actions actions = {ask, NULL, record, next_incident_id,
                                  &service};
    struct site site;
    int rc = -1;

    service.stacks = stacks_create(&service);
    service.metrics = metrics_create();
    service.admins = admins_resolve(config->daemon.admins);
    service.jobs = jobs_create(config, &actions);
    service.actions = actions_create(&service);
    service.bearer =
        bearer_create(&(struct bearer_owner){send_to, connected_ms, &service});
    service.leases = leases_create(
        &(struct leases_owner){connected_ms, on_job_over, &service});
    service.quota = quota_create(service.jobs);
    service.receipts = receipts_create(&service);
    service.peers = peers_create(
        service.base, config, &(struct peers_owner){on_message, &service}, err);
    if (service.peers && site_read(&config->web, &site, err) == 0 &&
        (service.web = web_create(&service, err)) &&
        open_database(&service, err) == 0) {
        open_web(&service, &site);
        rc = intake_restore(&service, err);
    }
    if (rc == 0)
        serve(&service);
    recorder_destroy(service.searcher, STORE_WAIT_MS);
    recorder_destroy(service.fetcher, STORE_WAIT_MS);
    recorder_destroy(service.recorder, STORE_WAIT_MS);
    alerts_destroy(service.alerts);
    quota_destroy(service.quota);
    receipts_destroy(service.receipts);
    actions_destroy(service.actions);
    bearer_destroy(service.bearer);
    leases_destroy(service.leases);
    stacks_destroy(service.stacks);
    web_destroy(service.web);
    jobs_destroy(service.jobs);
    peers_destroy(service.peers);
    admins_destroy(service.admins);
    metrics_destroy(service.metrics);
    store_close(service.reader);
    event_base_free(service.base);
    return rc;
}
