#include "daemon/job/publish.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "daemon/job/world.h"

/* News other than incidents is recorded after this, together. */
#define SAVE_DELAY_MS 2000

/* With one incident, or with all if that is NULL. The caller owns it. The store
 * needs only the incident's own world, and with all of them, worlds that fail
 * together would cost the square of their number. */
static json_t *make_report(struct job *job, json_t *incident)
{
    const char *own = job->actions.tell ? NULL : field_raw(incident, "world");
    json_t *report;

    for (struct live_world *each = job->worlds; each; each = each->hh.next) {
        if (!own || text_equal(world_name(each->world), own))
            document_put_world(&job->document, world_summary(each->world));
    }
    report = document_report(&job->document, incident);
    if (own)
        json_object_set_new(
            report, "worlds",
            json_pack("[O*]", json_object_get(job->document.worlds, own)));
    json_object_set_new(report, "checkpoints",
                        checkpoints_history(job->checkpoints));
    return report;
}

/* Takes over report. */
static void record_whole(struct job *job, json_t *report)
{
    job->actions.record(job->actions.owner, report, JOB_NO_CHANGE);
    job->save_ms = 0;
    json_decref(report);
}

void publish_report(struct job *job)
{
    if (job->started)
        record_whole(job, make_report(job, NULL));
}

/* Returns report. */
static json_t *with_activity(const struct job *job, json_t *report)
{
    json_t *packed = album_pack(job->album);

    if (packed)
        json_object_set_new(report, "activity", packed);
    return report;
}

void publish_soon(struct job *job)
{
    if (!job->save_ms)
        job->save_ms = clock_now_ms() + SAVE_DELAY_MS;
}

void publish_tick(struct job *job, int64_t now_ms)
{
    if (job->save_ms && now_ms >= job->save_ms && !job->finished)
        publish_report(job);
}

void publish_with_activity(struct job *job)
{
    if (job->started)
        record_whole(job, with_activity(job, make_report(job, NULL)));
}

void job_save(struct job *job)
{
    if (!job->finished)
        publish_with_activity(job);
}

json_t *job_snapshot(struct job *job)
{
    return make_report(job, NULL);
}

static void tell_notice(struct job *job, const char *text)
{
    Pb__Notice notice = PB__NOTICE__INIT;

    notice.text = (char *)text;
    if (job->actions.tell)
        job->actions.tell(job->actions.owner, &notice.base);
}

static void announce(struct job *job, Pb__Change change, json_t *incident)
{
    Pb__IncidentChange message = PB__INCIDENT_CHANGE__INIT;
    json_t *report = make_report(job, incident);

    message.change = change;
    if (job->actions.tell) {
        message.json = document_text(report);
        job->actions.tell(job->actions.owner, &message.base);
    }
    job->actions.record(job->actions.owner, with_activity(job, report), change);
    free(message.json);
    json_decref(report);
}

void job_tell_report(struct job *job)
{
    Pb__JobReport message = PB__JOB_REPORT__INIT;
    json_t *report = make_report(job, NULL);

    message.json = document_text(report);
    job->actions.tell(job->actions.owner, &message.base);
    free(message.json);
    json_decref(report);
}

void job_notice(struct job *job, const char *text)
{
    if (document_add_notice(&job->document, text) && job->started)
        tell_notice(job, text);
}

void job_keep_notice(struct job *job, const char *text)
{
    document_add_notice(&job->document, text);
}

void job_start(struct job *job, const Pb__JobStart *start)
{
    json_t *value;
    size_t i;

    if (job->started)
        return;
    job->started = true;
    document_set_start(&job->document, start);
    publish_report(job);
    json_array_foreach (job->document.notices, i, value)
        tell_notice(job, json_string_value(value));
    json_array_foreach (job->document.incidents, i, value) {
        if (json_is_null(json_object_get(value, "resolved")))
            announce(job, PB__CHANGE__OPENED, value);
    }
}

void publish_change(struct job *job, Pb__Change change, json_t *incident)
{
    if (change == PB__CHANGE__OPENED) {
        int64_t id = job->actions.next_incident_id(job->actions.owner);

        json_object_set_new(incident, "id", json_integer(id));
        if (!document_add_incident(&job->document, incident))
            job_notice(job, "This job has had many incidents. Its report lists "
                            "the latest, and the history has all.");
    }
    if (job->started)
        announce(job, change, incident);
}
