#include "daemon/service/verbs/listing.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/arena.h"
#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/report/lineup.h"
#include "common/store/sql.h"
#include "daemon/job/document.h"
#include "daemon/job/standing.h"
#include "daemon/service/verbs/lookup.h"

/* Answers share the agent's connection with rounds. */
#define MAX_ANSWER_BYTES (4 << 20)

struct row {
    struct job *job;
    const char *id;
    struct standing standing;
};

struct roll {
    struct arena *arena;
    int64_t owner;
    int64_t now_ms;
    struct row *rows;
    size_t count;
};

/* The caller owns it. */
static json_t *entry_of(const struct row *row, bool brief)
{
    json_t *status = standing_json(&row->standing);
    json_t *job = job_document(row->job)->job;
    struct arena *arena;
    json_t *entry;

    if (!brief)
        return xcheck(json_pack("{sO so}", "job", job, "status", status));
    arena = arena_create();
    entry = xcheck(
        json_string(lineup_row(arena, job_caption(row->job)->lineup, status)));
    arena_destroy(arena);
    json_decref(status);
    return entry;
}

static void add_row(void *owner, struct job *job)
{
    struct roll *roll = owner;

    if (!job_has_ended(job) &&
        (roll->owner == STORE_ANY || roll->owner == job_key(job)->uid))
        ARENA_APPEND(roll->arena, roll->rows, roll->count,
                     ((struct row){job, job_key(job)->id,
                                   standing_of(job, roll->now_ms)}));
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    int order = standing_compare(&a->standing, &b->standing);

    return order ? order : strverscmp(a->id, b->id);
}

void listing_jobs(struct query *query)
{
    struct roll roll = {arena_create(), lookup_owner(query), clock_now_ms(),
                        NULL, 0};
    json_t *jobs = xcheck(json_array());
    bool brief = field_flag(query->arguments, "brief");
    json_t *result;
    size_t bytes = 0;

    jobs_each(query->service->jobs, add_row, &roll);
    if (roll.count > 0)
        qsort(roll.rows, roll.count, sizeof(*roll.rows), compare_rows);
    for (size_t i = 0; i < roll.count && bytes < MAX_ANSWER_BYTES; i++) {
        json_t *entry = entry_of(&roll.rows[i], brief);

        bytes += document_least_bytes(entry);
        json_array_append_new(jobs, entry);
    }
    result = xcheck(
        json_pack("{si so sI}", "format", STORE_REPORT_FORMAT, "jobs", jobs,
                  "omitted", (json_int_t)(roll.count - json_array_size(jobs))));
    query_answer(query, result);
    json_decref(result);
    arena_destroy(roll.arena);
}

/* In one transaction, as retention may delete the job meanwhile. */
static json_t *read_report(struct store *store, const json_t *arguments,
                           struct error *err)
{
    const json_t *key = json_object_get(arguments, "key");
    struct sql *moment = sql_begin_reading(store);
    int64_t serial = store_find_job(
        store, field_raw(key, "cluster"), field_raw(key, "id"),
        field_count(key, "uid"), field_count(key, "attempt"), err);
    json_t *report = serial == 0 ? json_null() : NULL;

    if (serial > 0)
        report = store_get_report(store, serial, err);
    sql_end(moment, NULL, NULL);
    return report;
}

/* An open incident is only rewritten when its verdict changes. */
static void bring_up_to_date(json_t *report, const struct standing *standing)
{
    json_t *incidents = xcheck(json_copy(json_object_get(report, "incidents")));
    json_t *each;
    size_t i;

    json_array_foreach (incidents, i, each) {
        if (each != standing->incident || standing->for_ms == 0)
            continue;
        each = xcheck(json_copy(each));
        json_object_set_new(each, "stalled_seconds",
                            json_integer(standing->for_ms / 1000));
        json_array_set_new(incidents, i, each);
    }
    json_object_set_new(report, "incidents", incidents);
    json_object_set_new(report, "status", standing_json(standing));
}

void listing_show(struct query *query)
{
    struct standing standing;
    struct job *job;
    json_t *report;
    Pb__JobKey key;

    if (!lookup_job(query, &key))
        return;
    job = jobs_find(query->service->jobs, &key);
    if (!job) {
        lookup_read_stored(query, &key, read_report);
        return;
    }
    report = job_snapshot(job);
    standing = standing_of(job, clock_now_ms());
    if (!job_has_ended(job))
        bring_up_to_date(report, &standing);
    query_answer(query, report);
    json_decref(report);
}
