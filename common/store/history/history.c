#include "common/store/history/history.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "common/report/field.h"
#include "common/store/history/best.h"
#include "common/store/history/groups.h"
#include "common/store/history/reading.h"
#include "common/store/history/sieve.h"

#define MAX_PAGE_BYTES (2 << 20)

json_t *history_prepare(struct store *store, const json_t *arguments,
                        struct error *err)
{
    struct reading reading;
    int rc = reading_begin_with_catalog(&reading, store, arguments, err);

    return reading_end(&reading, rc == 0 ? json_null() : NULL, err);
}

static int compare_starts(const void *left, const void *right)
{
    const struct run *a = *(const struct run *const *)left;
    const struct run *b = *(const struct run *const *)right;

    if (a->started_ms != b->started_ms)
        return a->started_ms > b->started_ms ? -1 : 1;
    return (a->serial < b->serial) - (a->serial > b->serial);
}

json_t *history_jobs(struct store *store, const json_t *arguments, size_t most,
                     struct error *err)
{
    struct best best = {.most = most, .compare = compare_starts};
    struct reading reading;
    struct sieve *sieve;

    if (reading_begin_with_catalog(&reading, store, arguments, err) < 0)
        return reading_end(&reading, NULL, err);
    best.arena = reading.filter.arena;
    sieve = sieve_create(reading.catalog, &reading.filter, best.arena);
    for (size_t i = reading.catalog->run_count; i-- > 0;) {
        if (sieve_matches_run(sieve, reading.catalog->runs[i]))
            best_offer(&best, reading.catalog->runs[i]);
    }
    best_settle(&best);
    for (size_t i = 0; i < best.count; i++) {
        const struct run *run = best.items[i];

        json_array_append_new(reading.rows, json_integer(run->serial));
    }
    return reading_end(&reading, json_incref(reading.rows), err);
}

static bool add_incident(struct reading *reading,
                         const struct run_incident *incident)
{
    json_t *row;

    reading->more = json_array_size(reading->rows) == reading->filter.limit ||
                    reading->bytes > MAX_PAGE_BYTES;
    if (reading->more || !(row = reading_describe(reading, incident->id)))
        return false;
    json_object_set(row, "open",
                    json_boolean(incident->lasting &&
                                 incident->run->ended_ms == RUN_UNKNOWN));
    json_object_set_new(
        row, "core_hours",
        groups_real(census_core_hours(incident, reading->filter.live_ms)));
    json_array_append(reading->rows, row);
    reading->bytes += json_dumpb(row, NULL, 0, JSON_COMPACT);
    json_decref(reading->next);
    reading->next = json_sprintf("%" PRId64 ".%" PRId64, incident->detected_ms,
                                 incident->id);
    return true;
}

static int compare_detections(const void *left, const void *right)
{
    const struct run_incident *a = *(const struct run_incident *const *)left;
    const struct run_incident *b = *(const struct run_incident *const *)right;

    if (a->detected_ms != b->detected_ms)
        return a->detected_ms > b->detected_ms ? -1 : 1;
    return (a->id < b->id) - (a->id > b->id);
}

/* The cursor holds a detected_ms and an id. */
static bool is_past_cursor(const struct filter *filter,
                           const struct run_incident *incident)
{
    return !filter->has_cursor || incident->detected_ms < filter->after[0] ||
           (incident->detected_ms == filter->after[0] &&
            incident->id < filter->after[1]);
}

/* One more than a page holds. */
static struct best latest_incidents(const struct catalog *catalog,
                                    const struct filter *filter)
{
    struct sieve *sieve = sieve_create(catalog, filter, filter->arena);
    struct best best = {.arena = filter->arena,
                        .most = filter->limit + 1,
                        .compare = compare_detections};

    for (size_t i = catalog->run_count; i-- > 0;) {
        for (size_t j = 0; j < catalog->runs[i]->incident_count; j++) {
            const struct run_incident *each = &catalog->runs[i]->incidents[j];

            if (is_past_cursor(filter, each) && sieve_has_incident(sieve, each))
                best_offer(&best, each);
        }
    }
    best_settle(&best);
    return best;
}

json_t *history_incidents(struct store *store, const json_t *arguments,
                          struct error *err)
{
    struct reading reading;
    struct best latest;

    if (reading_begin_with_catalog(&reading, store, arguments, err) < 0)
        return reading_end(&reading, NULL, err);
    latest = latest_incidents(reading.catalog, &reading.filter);
    for (size_t i = 0; i < latest.count; i++) {
        if (!add_incident(&reading, latest.items[i]))
            break;
    }
    return reading_end(&reading, reading_page(&reading, "incidents"), err);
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

    if (reading_begin(&reading, store, arguments, err) < 0)
        return reading_end(&reading, NULL, err);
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
    return reading_end(&reading, report, err);
}
