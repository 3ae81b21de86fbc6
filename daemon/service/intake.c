#include "daemon/service/intake.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/store/activity.h"
#include "daemon/job/document.h"
#include "daemon/job/jobkey.h"
#include "daemon/service/leases.h"
#include "daemon/service/quota.h"
#include "daemon/service/receipts.h"

/* A job that has ended stays in the table until the store has caught up. */
struct farewell {
    struct service *service;
    Pb__JobKey key;
};

/* For job_restore(). The job can do without its activity. */
static json_t *read_job(struct service *service, int64_t serial,
                        struct error *err)
{
    json_t *report = store_get_report(service->reader, serial, err);

    if (report)
        json_object_set_new(
            report, "activity",
            store_get_packed_activity(service->reader, serial, NULL));
    return report;
}

static void take_up(struct service *service, struct job *job, json_t *report)
{
    const json_t *nodes =
        json_object_get(json_object_get(report, "job"), "nodes");
    int64_t now_ms = clock_now_ms();

    job_restore(job, report, now_ms);
    leases_renew(service->leases, job, NULL, now_ms);
    for (size_t i = 0; i < json_array_size(nodes) && !job_has_ended(job); i++)
        leases_renew(service->leases, job,
                     json_string_value(json_array_get(nodes, i)), now_ms);
}

int intake_restore(struct service *service, struct error *err)
{
    json_t *serials = store_list_running(service->reader, err);

    for (size_t i = 0; i < json_array_size(serials); i++) {
        int64_t serial = json_integer_value(json_array_get(serials, i));
        json_t *report = read_job(service, serial, err);
        Pb__JobKey key = jobkey_of_report(report);
        struct job *job = key.id ? jobs_get(service->jobs, &key) : NULL;

        if (job)
            take_up(service, job, report);
        else
            log_warning("not taking up the job with serial %lld: %s",
                        (long long)serial,
                        report ? "it is malformed" : err->text);
        json_decref(report);
    }
    json_decref(serials);
    return serials ? 0 : -1;
}

/* A job comes back if it pauses between steps with no process on any node, or
 * if an event is sent again. Returns NULL if there is no room. */
static struct job *find_job(struct service *service, const Pb__JobKey *key,
                            const char *node)
{
    static struct log_gate failures;
    struct job *job = jobs_find(service->jobs, key);
    json_t *report = NULL;
    struct error err;
    int64_t serial;

    if (job || !(job = jobs_get(service->jobs, key)))
        return job;
    serial = store_find_job(service->reader, service->config->cluster, key->id,
                            key->uid, key->attempt, &err);
    if (serial > 0)
        report = read_job(service, serial, &err);
    if (!report && serial != 0)
        log_seldom(&failures, LOG_LEVEL_ERROR, "job %s: %s", key->id, err.text);
    /* Without a node in its first record, the next daemon would end the job at
     * once, and then ignore the events that the node has kept for it. */
    if (report)
        take_up(service, job, report);
    else
        job_describe(job, node, &(Pb__JobStart)PB__JOB_START__INIT);
    json_decref(report);
    return job;
}

/* Only a live message shows that the job is on the node now. */
static struct job *touch(struct service *service, const Pb__JobKey *key,
                         const char *node, bool live)
{
    struct job *job = find_job(service, key, node);
    Pb__JobStart start = PB__JOB_START__INIT;

    if (!job)
        return NULL;
    if (live)
        job_reopen(job);
    job_start(job, &start);
    leases_renew(service->leases, job, live ? node : NULL, clock_now_ms());
    return job;
}

static void take_start(struct service *service, const char *node,
                       const Pb__JobStart *start, bool live)
{
    struct job *job = touch(service, start->job, node, live);

    if (job && !job_has_ended(job)) {
        job_describe(job, node, start);
        leases_renew(service->leases, job, node, clock_now_ms());
    }
}

static void take_report(struct service *service, const char *node,
                        const Pb__Report *report, int64_t age_ms, bool live)
{
    struct job *job = touch(service, report->job, node, live && !report->ended);
    Pb__Report local = *report;

    /* Here other nodes have agents too, which may report seconds later. */
    local.elsewhere = false;
    /* An event that is sent again must not be judged again. */
    if (job && (live || !job_is_done_with(job, report->world)))
        job_report(job, node, &local, clock_now_ms() - age_ms);
}

static void take_spooled(struct service *service, const char *node,
                         const Pb__Spooled *event)
{
    struct job *job =
        event->end ? touch(service, event->end->job, node, false) : NULL;

    if (event->start) {
        event->start->age_ms += event->age_ms;
        take_start(service, node, event->start, false);
    }
    if (event->report)
        take_report(service, node, event->report,
                    (int64_t)(event->age_ms & UINT32_MAX), false);
    if (job) {
        event->end->age_ms += event->age_ms;
        leases_release(service->leases, job, node, event->end, clock_now_ms());
    }
    receipts_owe(service->receipts, node, event->number, clock_now_ms());
}

static bool admits(struct service *service, const char *node,
                   const Pb__Report *report, const Pb__JobStart *start,
                   const Pb__JobEnd *end)
{
    struct quota *quota = service->quota;

    return (!report || quota_admits(quota, node, report->job, report->world)) &&
           (!start || quota_admits(quota, node, start->job, NULL)) &&
           (!end || quota_admits(quota, node, end->job, NULL));
}

/* An event that is refused gets no receipt, and so comes again. */
void intake_message(struct service *service, const char *node,
                    const ProtobufCMessage *message)
{
    const Pb__Report *report = MESSAGE_AS(message, Report, report);
    const Pb__JobStart *start = MESSAGE_AS(message, JobStart, job_start);
    const Pb__Spooled *event = MESSAGE_AS(message, Spooled, spooled);
    const Pb__UnknownWorld *unknown =
        MESSAGE_AS(message, UnknownWorld, unknown_world);
    struct job *job = unknown ? jobs_find(service->jobs, unknown->job) : NULL;

    if (!admits(service, node, report, start, NULL))
        return;
    if (report)
        take_report(service, node, report, 0, true);
    if (start)
        take_start(service, node, start, true);
    if (event && admits(service, node, event->report, event->start, event->end))
        take_spooled(service, node, event);
    if (job)
        job_world_left(job, unknown->world, node, clock_now_ms());
}

static void on_stored(void *owner, const json_t *result, const char *failure)
{
    struct farewell *farewell = owner;
    struct service *service = farewell->service;
    struct job *job = jobs_find(service->jobs, &farewell->key);

    (void)result;
    (void)failure;
    if (job && !leases_has(service->leases, job))
        jobs_remove(service->jobs, job);
    free(farewell->key.id);
    free(farewell);
}

/* An epilog may come after its job has ended for want of processes or news. */
static bool adds_outcome(const struct job *job, const Pb__JobEnd *end)
{
    const json_t *facts = job_document(job)->job;

    return (end->has_exit_code || end->has_signal) &&
           json_is_null(json_object_get(facts, "exit_code")) &&
           json_is_null(json_object_get(facts, "signal"));
}

void intake_close(struct service *service, struct job *job,
                  const Pb__JobEnd *end)
{
    struct farewell *farewell = xcalloc(1, sizeof(*farewell));

    if (adds_outcome(job, end))
        job_reopen(job);
    if (!job_has_ended(job))
        job_end(job, end);
    job_finish(job);
    farewell->service = service;
    farewell->key = jobkey_copy(job_key(job));
    recorder_do(service->recorder, NULL, NULL, on_stored, farewell);
}
