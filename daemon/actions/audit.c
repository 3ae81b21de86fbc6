#include "daemon/actions/audit.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/store/database.h"
#include "daemon/actions/policy.h"

#define HOUR_MS 3600000
#define DEFAULT_LIMIT 100
#define MAX_LIMIT 2000

/* Dry runs count only for dry runs, which so foretell what would happen. */
#define COUNT_ACTIONS                                                          \
    "SELECT count(*) FROM audit JOIN jobs ON jobs.serial = audit.job"          \
    " WHERE outcome != 'skipped' AND outcome IS NOT :ignored"
#define SAME_JOB " AND id = :job AND uid = :uid AND cluster = :cluster"

static const char precedents_sql[] =
    "SELECT (SELECT body FROM incidents WHERE id = :incident),"
    " (SELECT count(*) FROM jobs WHERE attempt > :attempt" SAME_JOB "),"
    " (" COUNT_ACTIONS SAME_JOB " AND attempt = :attempt),"
    " (" COUNT_ACTIONS SAME_JOB "), (" COUNT_ACTIONS " AND time_ms > :since)";
static const char put_sql[] =
    "INSERT OR REPLACE INTO audit"
    " (incident, job, outcome, settled, time_ms, body, whole)"
    " SELECT id, job, :outcome, :settled, :time_ms, :body, :whole"
    " FROM incidents WHERE id = :incident";
static const char list_sql[] =
    "SELECT CASE WHEN :admin THEN whole ELSE audit.body END"
    " FROM audit JOIN jobs ON jobs.serial = audit.job"
    " WHERE (:admin OR uid = :uid) AND (:job IS NULL OR id = :job)"
    " ORDER BY time_ms DESC, incident DESC LIMIT :limit";

json_t *audit_public_part(const json_t *entry)
{
    json_t *part = xcheck(json_deep_copy(entry));

    /* The site's command may hold a secret. */
    json_object_del(part, "command");
    json_object_del(part, "output");
    return part;
}

static int bind_value(sqlite3_stmt *stmt, int index, const json_t *value)
{
    if (json_is_object(value))
        return sqlite3_bind_text(
            stmt, index, xcheck(json_dumps(value, JSON_COMPACT)), -1, free);
    if (json_is_integer(value) || json_is_boolean(value))
        return sqlite3_bind_int64(
            stmt, index, json_is_true(value) ? 1 : json_integer_value(value));
    return sqlite3_bind_text(stmt, index, json_string_value(value), -1,
                             SQLITE_STATIC);
}

/* Text is read as JSON. */
static json_t *read_row(sqlite3_stmt *stmt)
{
    json_t *row = xcheck(json_array());

    for (int i = 0; i < sqlite3_column_count(stmt); i++) {
        json_t *value =
            sqlite3_column_type(stmt, i) == SQLITE_TEXT
                ? json_loads((const char *)sqlite3_column_text(stmt, i), 0,
                             NULL)
                : json_integer(sqlite3_column_int64(stmt, i));

        json_array_append_new(row, value ? value : json_null());
    }
    return row;
}

/* Parameters are the members of values by name. Returns the rows, or NULL. */
static json_t *query(sqlite3 *db, const char *sql, const json_t *values,
                     struct error *err)
{
    json_t *rows = xcheck(json_array());
    sqlite3_stmt *stmt = NULL;
    int code = sqlite3_prepare_v2(db, sql, -1, &stmt, NULL);

    for (int i = 1;
         code == SQLITE_OK && i <= sqlite3_bind_parameter_count(stmt); i++)
        code = bind_value(
            stmt, i,
            json_object_get(values, sqlite3_bind_parameter_name(stmt, i) + 1));
    while (code == SQLITE_OK || code == SQLITE_ROW) {
        code = sqlite3_step(stmt);
        if (code == SQLITE_ROW)
            json_array_append_new(rows, read_row(stmt));
    }
    if (code != SQLITE_DONE) {
        database_error(db, err);
        json_decref(rows);
        rows = NULL;
    }
    sqlite3_finalize(stmt);
    return rows;
}

static json_t *cell(const json_t *rows, size_t row, size_t column)
{
    return json_array_get(json_array_get(rows, row), column);
}

static int64_t time_of(const json_t *entry)
{
    return clock_parse(json_string_value(json_object_get(entry, "time")));
}

/* One statement, and so durable when it returns. */
static json_t *put(sqlite3 *db, json_t *entry, bool settled, struct error *err)
{
    json_t *values =
        xcheck(json_pack("{sb sI so sO}", "settled", settled, "time_ms",
                         (json_int_t)time_of(entry), "body",
                         audit_public_part(entry), "whole", entry));
    json_t *rows;

    json_object_update(values, entry);
    rows = query(db, put_sql, values, err);
    json_decref(values);
    if (!rows)
        return NULL;
    json_decref(rows);
    if (sqlite3_changes(db) == 1)
        return xcheck(json_pack("{sO sb}", "entry", entry, "settled", settled));
    error_set(err, "the incident is not in the database");
    return NULL;
}

/* Returns 0, with *result NULL if the incident is not settled, or -1. */
static int find_settled(sqlite3 *db, const json_t *entry, json_t **result,
                        struct error *err)
{
    json_t *rows = query(
        db, "SELECT whole FROM audit WHERE incident = :incident AND settled",
        entry, err);

    *result = NULL;
    if (!rows)
        return -1;
    if (json_array_size(rows) > 0)
        *result = xcheck(
            json_pack("{sO sb}", "entry", cell(rows, 0, 0), "settled", true));
    json_decref(rows);
    return 0;
}

json_t *audit_note(struct store *store, const json_t *argument,
                   struct error *err)
{
    json_t *entry = json_object_get(argument, "entry");
    json_t *result;

    if (find_settled(store->db, entry, &result, err) < 0 || result)
        return result;
    return put(store->db, entry, false, err);
}

static bool has_stacks(const json_t *incident)
{
    const json_t *group;
    size_t i;

    json_array_foreach (json_object_get(incident, "groups"), i, group) {
        if (json_array_size(json_object_get(group, "frames")) > 0)
            return true;
    }
    return false;
}

static int read_precedents(sqlite3 *db, const json_t *entry,
                           struct precedents *precedents, struct error *err)
{
    json_t *values = xcheck(json_pack(
        "{sI ss?}", "since", (json_int_t)(time_of(entry) - HOUR_MS), "ignored",
        field_is(entry, "outcome", "dry_run") ? NULL : "dry_run"));
    json_t *rows;

    json_object_update(values, (json_t *)entry);
    rows = query(db, precedents_sql, values, err);
    json_decref(values);
    if (!rows)
        return -1;
    *precedents = (struct precedents){
        .stored =
            policy_concerns(cell(rows, 0, 0)) && has_stacks(cell(rows, 0, 0)),
        .superseded = json_integer_value(cell(rows, 0, 1)) > 0,
        .of_attempt = json_integer_value(cell(rows, 0, 2)),
        .of_job = json_integer_value(cell(rows, 0, 3)),
        .of_hour = json_integer_value(cell(rows, 0, 4)),
    };
    json_decref(rows);
    return 0;
}

json_t *audit_claim(struct store *store, const json_t *argument,
                    struct error *err)
{
    const struct limits limits = {
        json_number_value(json_object_get(argument, "per_job")),
        json_number_value(json_object_get(argument, "per_hour"))};
    json_t *entry = json_object_get(argument, "entry");
    struct precedents precedents;
    const char *reason;
    json_t *result;

    if (find_settled(store->db, entry, &result, err) < 0 || result ||
        read_precedents(store->db, entry, &precedents, err) < 0)
        return result;
    reason = policy_judge_precedents(&precedents, &limits);
    entry = xcheck(json_deep_copy(entry));
    if (reason) {
        json_object_set_new(entry, "outcome", json_string("skipped"));
        json_object_set_new(entry, "reason", json_string(reason));
    }
    result = put(store->db, entry, true, err);
    if (result)
        json_object_set_new(result, "won", json_boolean(!reason));
    json_decref(entry);
    return result;
}

json_t *audit_finish(struct store *store, const json_t *argument,
                     struct error *err)
{
    return put(store->db, json_object_get(argument, "entry"), true, err);
}

int audit_recover(struct store *store, struct error *err)
{
    json_t *rows =
        query(store->db, "SELECT whole FROM audit WHERE outcome = 'started'",
              NULL, err);
    int rc = rows ? 0 : -1;

    for (size_t i = 0; rc == 0 && i < json_array_size(rows); i++) {
        json_t *entry = cell(rows, i, 0);
        json_t *result;

        json_object_set_new(entry, "outcome", json_string("unknown"));
        json_object_set_new(entry, "reason",
                            json_string("jobpulsed stopped before it knew"));
        result = put(store->db, entry, true, err);
        rc = result ? 0 : -1;
        json_decref(result);
    }
    json_decref(rows);
    return rc;
}

json_t *audit_list(struct store *store, const json_t *argument,
                   struct error *err)
{
    const json_t *given = json_object_get(argument, "limit");
    json_int_t limit = given ? json_integer_value(given) : DEFAULT_LIMIT;
    json_t *entries;
    json_t *values;
    json_t *rows;

    if (limit < 1 || limit > MAX_LIMIT) {
        error_set(err, "the limit must be from 1 to %d", MAX_LIMIT);
        return NULL;
    }
    values = xcheck(json_deep_copy(argument));
    json_object_set_new(values, "limit", json_integer(limit));
    rows = query(store->db, list_sql, values, err);
    json_decref(values);
    if (!rows)
        return NULL;
    entries = xcheck(json_array());
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(entries, cell(rows, i, 0));
    json_decref(rows);
    return xcheck(json_pack("{si so}", "format", STORE_REPORT_FORMAT, "actions",
                            entries));
}
