#include "common/store/history/history.h"

#include <inttypes.h>
#include <math.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/store/database.h"
#include "common/store/history/groups.h"
#include "common/store/history/scan.h"
#include "common/store/sql.h"

#define MAX_PAGE_BYTES (2 << 20)

/* One question, and one moment of the store for all its statements. */
struct reading {
    struct store *store;
    struct filter filter;
    struct sql *sql;
    json_t *rows;
    size_t most;
    size_t bytes;
    json_t *next;
    bool more;
};

static int begin(struct reading *reading, struct store *store,
                 const json_t *arguments, struct error *err)
{
    *reading = (struct reading){
        .store = store, .rows = xcheck(json_array()), .next = json_null()};
    /* sql_begin() alone would take the writer's lock. */
    if (filter_read(&reading->filter, arguments, err) < 0 ||
        database_run(store->db, "BEGIN", err) < 0)
        return -1;
    reading->sql = sql_begin(store);
    return 0;
}

/* Takes over result, and returns it unless a statement has failed. */
static json_t *end(struct reading *reading, json_t *result, struct error *err)
{
    struct error cause;

    if (reading->sql && !sql_end(reading->sql, NULL, &cause)) {
        error_set(err, "reading the history: %s", cause.text);
        json_decref(result);
        result = NULL;
    }
    if (reading->sql)
        database_run(reading->store->db, "ROLLBACK", NULL);
    json_decref(reading->rows);
    json_decref(reading->next);
    filter_clear(&reading->filter);
    return result;
}

json_t *groups_real(double value)
{
    return json_real(round(value * 1e4) / 1e4);
}

json_t *groups_time(int64_t wall_ms)
{
    return json_string(clock_format(wall_ms, (char[CLOCK_TEXT_SIZE]){0}));
}

static bool add_serial(void *owner, const struct scan_run *run)
{
    struct reading *reading = owner;

    json_array_append_new(reading->rows, json_integer(run->serial));
    return json_array_size(reading->rows) < reading->most;
}

json_t *history_jobs(struct store *store, const json_t *arguments, size_t most,
                     struct error *err)
{
    struct reading reading;
    int rc = begin(&reading, store, arguments, err);

    reading.most = most;
    if (rc == 0)
        rc = scan_runs(store, &reading.filter, SCAN_MATCHES, add_serial,
                       &reading, err);
    return end(&reading, rc == 0 ? json_incref(reading.rows) : NULL, err);
}

/* The members of an incident_row that come straight from the tables. */
static json_t *describe(struct reading *reading, int64_t id)
{
    static const char *const times[] = {"began", "detected", "resolved"};
    json_t *row = sql_row(
        reading->sql,
        "SELECT i.id, jobs.id AS job, attempt, uid, user, kind, certainty,"
        " signature, began_ms AS began, detected_ms AS detected,"
        " resolved_ms AS resolved, executable, mpi_library, b.body"
        " FROM incidents AS i JOIN jobs ON serial = i.job"
        " JOIN job_digests AS d ON d.job = serial"
        " JOIN incident_digests AS b ON incident = i.id WHERE i.id = ?1",
        "[I]", (json_int_t)id);

    for (size_t i = 0; i < COUNT_OF(times); i++) {
        if (json_is_integer(json_object_get(row, times[i])))
            json_object_set_new(row, times[i],
                                groups_time(sql_number(row, times[i])));
    }
    json_object_update(row, json_object_get(row, "body"));
    json_object_del(row, "body");
    return row;
}

static bool add_incident(void *owner, const struct scan_incident *incident)
{
    struct reading *reading = owner;
    json_t *row;

    reading->more = json_array_size(reading->rows) == reading->filter.limit ||
                    reading->bytes > MAX_PAGE_BYTES;
    if (reading->more || !(row = describe(reading, incident->id)))
        return false;
    json_object_set(row, "open", json_boolean(incident->open));
    json_object_set_new(row, "core_hours", groups_real(incident->core_hours));
    json_array_append(reading->rows, row);
    reading->bytes += json_dumpb(row, NULL, 0, JSON_COMPACT);
    json_decref(reading->next);
    reading->next = json_sprintf("%" PRId64 ".%" PRId64, incident->detected_ms,
                                 incident->id);
    return true;
}

static json_t *page_of(const struct reading *reading, const char *name)
{
    return xcheck(json_pack("{si sO sO}", "format", STORE_REPORT_FORMAT, name,
                            reading->rows, "next",
                            reading->more ? reading->next : json_null()));
}

json_t *history_incidents(struct store *store, const json_t *arguments,
                          struct error *err)
{
    struct reading reading;
    int rc = begin(&reading, store, arguments, err);

    if (rc == 0)
        rc = scan_incidents(store, &reading.filter, true, add_incident,
                            &reading, err);
    return end(&reading, rc == 0 ? page_of(&reading, "incidents") : NULL, err);
}

/* Drops the elements whose member is not id. */
static void keep_only(json_t *array, const char *member, json_int_t id)
{
    for (size_t i = json_array_size(array); i-- > 0;) {
        if (sql_number(json_array_get(array, i), member) != id)
            json_array_remove(array, i);
    }
}

/* An open incident is only rewritten when its verdict changes. */
static void bring_up_to_date(json_t *incident, int64_t open_ms, int64_t live_ms)
{
    if (open_ms > 0 && live_ms > open_ms)
        json_object_set_new(incident, "stalled_seconds",
                            json_integer((live_ms - open_ms) / 1000));
}

json_t *history_incident(struct store *store, const json_t *arguments,
                         struct error *err)
{
    json_int_t id = sql_number(arguments, "id");
    struct reading reading;
    const json_t *found;
    json_t *report;
    uint64_t number;

    if (begin(&reading, store, arguments, err) < 0)
        return end(&reading, NULL, err);
    if (text_to_number(field_raw(arguments, "id"), INT64_MAX, &number))
        id = (json_int_t)number;
    found = sql_row(reading.sql,
                    "SELECT job, CASE WHEN lasting AND ended_ms IS NULL"
                    " THEN began_ms END AS open_ms"
                    " FROM incidents AS i JOIN jobs ON serial = job"
                    " LEFT JOIN incident_digests ON incident = i.id"
                    " WHERE i.id = ?1 AND ?2 IN (uid, -1)"
                    " AND coalesce(?3, cluster) = cluster",
                    "[IIs?]", id, (json_int_t)reading.filter.owner,
                    reading.filter.cluster);
    report = found ? store_get_report(store, sql_number(found, "job"), err)
                   : json_null();
    keep_only(json_object_get(report, "incidents"), "id", id);
    bring_up_to_date(json_array_get(json_object_get(report, "incidents"), 0),
                     sql_number(found, "open_ms"), reading.filter.live_ms);
    keep_only(json_object_get(report, "actions"), "incident", id);
    if (json_array_size(json_object_get(report, "actions")) == 0)
        json_object_del(report, "actions");
    return end(&reading, report, err);
}

/* Daily totals know neither users nor nodes nor programs. Of them, the days
 * that touch the period count. */
static json_t *expired_of(struct reading *reading)
{
    const struct filter *filter = &reading->filter;
    json_t *row;

    if (!filter->with_totals || filter->owner != STORE_ANY || filter->user ||
        filter->nodes || filter->executable)
        return json_null();
    row = sql_row(
        reading->sql,
        "WITH all_days AS (SELECT day, jobs, 0 AS incidents, 0 AS seconds"
        "  FROM daily_jobs UNION ALL SELECT day, 0, incidents, rank_seconds"
        "  FROM daily_incidents"
        "  WHERE (?3 IS NULL OR instr(?3, ',' || kind || ','))"
        "  AND (?4 IS NULL OR instr(signature, ?4) = 1))"
        " SELECT sum(jobs) AS runs, sum(incidents) AS incidents,"
        "  CAST(total(seconds) AS INTEGER) AS seconds, max(day) AS last_day"
        " FROM all_days WHERE strftime('%s', day, '+1 day') * 1000 > ?1"
        "  AND strftime('%s', day) * 1000 < ?2",
        "[IIs?s?]", (json_int_t)filter->since_ms, (json_int_t)filter->until_ms,
        filter->kinds, filter->signature);
    if (!field_raw(row, "last_day"))
        return json_null();
    json_object_set_new(row, "core_hours",
                        groups_real((double)sql_number(row, "seconds") / 3600));
    json_object_del(row, "seconds");
    return json_incref(row);
}

static json_t *totals_of(struct reading *reading, const struct census *census)
{
    double core_hours = 0;

    for (size_t i = 0; i < census->incident_count; i++)
        core_hours += census->incidents[i].core_hours;
    return json_pack("{sI sI sI so so}", "runs", (json_int_t)census->run_count,
                     "runs_with_incidents", (json_int_t)census->troubled_count,
                     "incidents", (json_int_t)census->incident_count,
                     "core_hours", groups_real(core_hours), "expired",
                     expired_of(reading));
}

/* The census is of the runs that pass scope. */
static json_t *group(struct reading *reading, const struct filter *scope,
                     const char *name, groups_fn *make_rows, struct error *err)
{
    size_t skip = (size_t)reading->filter.after[0];
    struct census census;
    json_t *page = NULL;
    size_t total = 0;

    if (census_take(&census, reading->store, scope, err) == 0) {
        json_decref(reading->rows);
        reading->rows = make_rows(&census, &reading->filter, skip, &total);
        skip += json_array_size(reading->rows);
        reading->more = skip < total;
        reading->next = json_sprintf("%zu.0", skip);
        page = page_of(reading, name);
        json_object_set_new(page, "totals", totals_of(reading, &census));
    }
    census_clear(&census);
    return page;
}

json_t *history_signatures(struct store *store, const json_t *arguments,
                           struct error *err)
{
    struct reading reading;
    json_t *page = NULL;
    json_t *row;
    size_t i;

    if (begin(&reading, store, arguments, err) == 0)
        page = group(&reading, &reading.filter, "signatures",
                     groups_of_signatures, err);
    json_array_foreach (reading.rows, i, row) {
        json_t *latest = json_object_get(row, "latest");
        const json_t *it = describe(&reading, sql_number(latest, "incident"));

        json_object_set(row, "summary", json_object_get(it, "summary"));
        json_object_set(latest, "job", json_object_get(it, "job"));
    }
    return end(&reading, page, err);
}

json_t *history_nodes(struct store *store, const json_t *arguments,
                      struct error *err)
{
    struct reading reading;
    struct filter all_nodes;

    if (begin(&reading, store, arguments, err) < 0)
        return end(&reading, NULL, err);
    /* A node can only be judged against the others. */
    all_nodes = reading.filter;
    all_nodes.nodes = NULL;
    return end(&reading,
               group(&reading, &all_nodes, "nodes", groups_of_nodes, err), err);
}
