/* From a report to rows. */
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/store/database.h"
#include "common/store/digest.h"

/* Parameters take their values from a report's objects by name: ":kind" is the
 * member "kind", "@began" is that time in milliseconds, "$body" is the object
 * as JSON, and "$job" is the job's serial number. */
static const char put_job_sql[] =
    "INSERT INTO jobs (cluster, id, uid, attempt, started_ms, ended_ms, body)"
    " VALUES (:cluster, :id, :uid, :attempt, @started, @ended, $body)"
    " ON CONFLICT (id, uid, attempt, cluster) DO UPDATE"
    " SET started_ms = @started, ended_ms = @ended, body = $body";
static const char find_job_sql[] =
    "SELECT serial FROM jobs WHERE id = :id AND uid = :uid"
    " AND attempt = :attempt AND cluster = :cluster";
static const char put_notices_sql[] =
    "UPDATE jobs SET notices = $body WHERE serial = $job";
static const char put_timeline_sql[] =
    "UPDATE jobs SET timeline = $body WHERE serial = $job";
static const char put_activity_sql[] =
    "INSERT OR REPLACE INTO activity (job, body) VALUES ($job, $body)";
static const char put_world_sql[] =
    "INSERT INTO worlds (job, name, body) VALUES ($job, :world, $body)"
    " ON CONFLICT (job, name) DO UPDATE SET body = $body";
static const char put_incident_sql[] =
    "INSERT INTO incidents (id, job, world, kind, certainty, signature,"
    " began_ms, detected_ms, resolved_ms, body)"
    " VALUES (:id, $job, :world, :kind, :certainty, :signature,"
    " @began, @detected, @resolved, $body)"
    " ON CONFLICT (id) DO UPDATE SET kind = :kind, certainty = :certainty,"
    " signature = :signature, began_ms = @began, detected_ms = @detected,"
    " resolved_ms = @resolved, body = $body";
static const char drop_checkpoints_sql[] =
    "DELETE FROM checkpoints WHERE job = $job";
static const char put_checkpoint_sql[] =
    "INSERT INTO checkpoints (job, pattern, files, bytes, began_ms, ended_ms,"
    " body) VALUES ($job, :pattern, :files, :bytes, @began, @ended, $body)";

static int bind_member(sqlite3_stmt *stmt, int index, const json_t *object,
                       int64_t job)
{
    const char *name = sqlite3_bind_parameter_name(stmt, index);
    const json_t *member = json_object_get(object, name + 1);

    if (text_equal(name, "$job"))
        return sqlite3_bind_int64(stmt, index, job);
    if (text_equal(name, "$body"))
        return sqlite3_bind_text(
            stmt, index, xcheck(json_dumps(object, JSON_COMPACT)), -1, free);
    if (*name == '@') {
        int64_t wall_ms = clock_parse(json_string_value(member));

        return wall_ms < 0 ? sqlite3_bind_null(stmt, index)
                           : sqlite3_bind_int64(stmt, index, wall_ms);
    }
    if (json_is_integer(member))
        return sqlite3_bind_int64(stmt, index, json_integer_value(member));
    return sqlite3_bind_text(stmt, index, json_string_value(member), -1,
                             SQLITE_STATIC);
}

/* A statement that yields a row sets *job from it. */
static int run(struct store *store, const char *sql, const json_t *object,
               int64_t *job, struct error *err)
{
    sqlite3_stmt *stmt = NULL;
    int code;

    if (!json_is_object(object) && !json_is_array(object))
        return error_set(err, "the report is malformed");
    code = database_prepare(store, sql, &stmt);
    for (int i = 1;
         code == SQLITE_OK && i <= sqlite3_bind_parameter_count(stmt); i++)
        code = bind_member(stmt, i, object, *job);
    if (code == SQLITE_OK)
        code = sqlite3_step(stmt);
    if (code == SQLITE_ROW)
        *job = sqlite3_column_int64(stmt, 0);
    return database_release(store, stmt, code, err);
}

static int run_each(struct store *store, const char *sql, const json_t *objects,
                    int64_t job, struct error *err)
{
    for (size_t i = 0; i < json_array_size(objects); i++) {
        if (run(store, sql, json_array_get(objects, i), &job, err) < 0)
            return -1;
    }
    return 0;
}

static int put_rows(struct store *store, const json_t *report,
                    struct error *err)
{
    const json_t *job = json_object_get(report, "job");
    const json_t *notices = json_object_get(report, "notices");
    const json_t *checkpoints = json_object_get(report, "checkpoints");
    const json_t *timeline = json_object_get(report, "timeline");
    const json_t *activity = json_object_get(report, "activity");
    int64_t serial = 0;

    if (run(store, put_job_sql, job, &serial, err) < 0 ||
        run(store, find_job_sql, job, &serial, err) < 0)
        return -1;
    if (notices && run(store, put_notices_sql, notices, &serial, err) < 0)
        return -1;
    if (checkpoints &&
        (run(store, drop_checkpoints_sql, job, &serial, err) < 0 ||
         run_each(store, put_checkpoint_sql, checkpoints, serial, err) < 0))
        return -1;
    if (timeline && run(store, put_timeline_sql, timeline, &serial, err) < 0)
        return -1;
    if (activity && run(store, put_activity_sql, activity, &serial, err) < 0)
        return -1;
    if (run_each(store, put_world_sql, json_object_get(report, "worlds"),
                 serial, err) < 0)
        return -1;
    if (run_each(store, put_incident_sql, json_object_get(report, "incidents"),
                 serial, err) < 0)
        return -1;
    return digest_put(store, serial, report, err);
}

int store_begin_group(struct store *store, struct error *err)
{
    return database_run(store->db, "BEGIN IMMEDIATE", err);
}

int store_end_group(struct store *store, int rc, struct error *err)
{
    return database_finish(store->db, rc, err);
}

int store_put_and(struct store *store, const json_t *report,
                  store_also_fn *also, const json_t *argument,
                  struct error *err)
{
    sqlite3 *db = store->db;
    bool alone = sqlite3_get_autocommit(db);
    struct error cause;
    int rc = alone ? store_begin_group(store, &cause) : 0;

    if (rc == 0) {
        rc = put_rows(store, report, &cause);
        if (rc == 0 && also)
            rc = also(store, report, argument, &cause);
        if (alone)
            rc = store_end_group(store, rc, &cause);
    }
    if (rc < 0)
        return error_set(err, "storing a job in %s: %s",
                         sqlite3_db_filename(db, "main"), cause.text);
    return 0;
}

int store_put(struct store *store, const json_t *report, struct error *err)
{
    return store_put_and(store, report, NULL, NULL, err);
}
