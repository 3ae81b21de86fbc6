#include "common/store/retention.h"

#include <stdbool.h>

#include "common/report/field.h"
#include "common/store/database.h"
#include "common/store/digest.h"

#define DAY_MS INT64_C(86400000)

static const char used_bytes_sql[] =
    "SELECT (page_count - freelist_count) * page_size"
    " FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
static const char oldest_job_sql[] =
    "SELECT serial FROM jobs WHERE ended_ms <= ?1"
    " ORDER BY ended_ms LIMIT 1";
static const char count_job_sql[] =
    "INSERT INTO daily_jobs (day, jobs, with_incidents)"
    " SELECT date(ended_ms / 1000, 'unixepoch'), 1,"
    "  EXISTS (SELECT 1 FROM incidents WHERE job = ?1)"
    " FROM jobs WHERE serial = ?1"
    " ON CONFLICT (day) DO UPDATE SET jobs = jobs + 1,"
    " with_incidents = with_incidents + excluded.with_incidents";
static const char list_incidents_sql[] =
    "SELECT id, body FROM incidents WHERE job = ?1";
static const char count_incident_sql[] =
    "WITH it AS (SELECT kind, coalesce(signature, '') AS signature,"
    "  date(coalesce(detected_ms, ended_ms) / 1000, 'unixepoch') AS day"
    "  FROM incidents JOIN jobs ON job = serial WHERE incidents.id = ?1)"
    " INSERT INTO daily_incidents"
    "  (day, kind, signature, incidents, rank_seconds)"
    " SELECT day, kind, CASE WHEN ?3 >"
    "  (SELECT count(*) FROM daily_incidents AS d WHERE d.day = it.day"
    "   AND d.signature NOT IN ('', it.signature))"
    "  THEN signature ELSE '' END, 1, ?2 FROM it WHERE 1"
    " ON CONFLICT (day, kind, signature) DO UPDATE"
    " SET incidents = incidents + 1, rank_seconds = rank_seconds + ?2";
static const char mark_sql[] =
    "INSERT INTO marks (name, value)"
    " SELECT 'incident_id', id FROM incidents WHERE job = ?1"
    " ON CONFLICT (name) DO UPDATE SET value = max(value, excluded.value)";
static const char delete_job_sql[] = "DELETE FROM jobs WHERE serial = ?1";
static const char *const expire_totals_sql[] = {
    "DELETE FROM daily_jobs WHERE day <= date(?1 / 1000, 'unixepoch')",
    "DELETE FROM daily_incidents WHERE day <= date(?1 / 1000, 'unixepoch')",
};

/* The third parameter is the limit on signatures. Returns the first column of
 * the first row, 0 without a row, or -1. */
static int64_t run(struct store *store, const char *sql, int64_t first,
                   int64_t second, struct error *err)
{
    const int64_t values[] = {first, second, RETENTION_SIGNATURES_PER_DAY};
    sqlite3_stmt *stmt = NULL;
    int code = database_prepare(store, sql, &stmt);
    int64_t result = 0;

    for (int i = 0; i < (int)COUNT_OF(values); i++) {
        if (i < sqlite3_bind_parameter_count(stmt))
            sqlite3_bind_int64(stmt, i + 1, values[i]);
    }
    if (code == SQLITE_OK)
        code = sqlite3_step(stmt);
    if (code == SQLITE_ROW)
        result = sqlite3_column_int64(stmt, 0);
    return database_release(store, stmt, code, err) < 0 ? -1 : result;
}

/* A damaged body counts as none, or it could never be deleted. */
static int64_t rank_seconds(const unsigned char *body)
{
    json_t *incident = json_loads((const char *)body, 0, NULL);
    int64_t total = digest_idle_percent(incident) *
                    field_count(incident, "stalled_seconds") / 100;

    json_decref(incident);
    return total;
}

static int count_incidents(struct store *store, int64_t job, struct error *err)
{
    sqlite3_stmt *stmt = NULL;
    int code =
        sqlite3_prepare_v2(store->db, list_incidents_sql, -1, &stmt, NULL);
    int64_t rc = 0;

    if (code == SQLITE_OK) {
        sqlite3_bind_int64(stmt, 1, job);
        while (rc == 0 && (code = sqlite3_step(stmt)) == SQLITE_ROW)
            rc = run(store, count_incident_sql, sqlite3_column_int64(stmt, 0),
                     rank_seconds(sqlite3_column_text(stmt, 1)), err);
    }
    if (rc == 0 && code != SQLITE_DONE)
        rc = database_error(store->db, err);
    sqlite3_finalize(stmt);
    return (int)rc;
}

static int retire(struct store *store, int64_t job, struct error *err)
{
    if (run(store, count_job_sql, job, 0, err) < 0 ||
        count_incidents(store, job, err) < 0 ||
        run(store, mark_sql, job, 0, err) < 0)
        return -1;
    return (int)run(store, delete_job_sql, job, 0, err);
}

static int delete_some(struct store *store, const struct retention *limits,
                       int64_t now_ms, bool *more, struct error *err)
{
    int64_t job = 0;

    for (int i = 0; i < RETENTION_JOBS_PER_STEP; i++) {
        int64_t used = run(store, used_bytes_sql, 0, 0, err);
        int64_t until_ms =
            used > limits->max_bytes ? INT64_MAX : now_ms - limits->max_age_ms;

        job = used < 0 ? -1 : run(store, oldest_job_sql, until_ms, 0, err);
        if (job == 0)
            break;
        if (job < 0 || retire(store, job, err) < 0)
            return -1;
    }
    *more = job > 0;
    for (size_t i = 0; i < COUNT_OF(expire_totals_sql); i++) {
        if (run(store, expire_totals_sql[i],
                now_ms - RETENTION_TOTALS_DAYS * DAY_MS, 0, err) < 0)
            return -1;
    }
    return 0;
}

/* Gives free pages back to the file system. Returns as retention_step(). */
static int shrink(struct store *store, struct error *err)
{
    int64_t before = run(store, "PRAGMA freelist_count", 0, 0, err);
    int64_t after;

    if (before <= 0)
        return (int)before;
    if (database_run(store->db, "PRAGMA incremental_vacuum(1024)", err) < 0 ||
        (after = run(store, "PRAGMA freelist_count", 0, 0, err)) < 0)
        return -1;
    return after > 0 && after < before;
}

/* While a backup reads, this is left for another time and not waited for. */
static int empty_log(sqlite3 *db, struct error *err)
{
    int code;
    int rc;

    sqlite3_busy_timeout(db, 0);
    code = sqlite3_wal_checkpoint_v2(db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL,
                                     NULL);
    rc = code == SQLITE_OK || code == SQLITE_BUSY ? 0 : database_error(db, err);
    sqlite3_busy_timeout(db, DATABASE_BUSY_TIMEOUT_MS);
    return rc;
}

int retention_step(struct store *store, const struct retention *limits,
                   int64_t now_ms, struct error *err)
{
    sqlite3 *db = store->db;
    struct error cause;
    bool more = false;
    int rc = database_run(db, "BEGIN IMMEDIATE", &cause);

    if (rc == 0)
        rc = database_finish(
            db, delete_some(store, limits, now_ms, &more, &cause), &cause);
    if (rc == 0)
        rc = shrink(store, &cause);
    if (rc == 0 && !more)
        rc = empty_log(db, &cause);
    if (rc < 0)
        return error_set(err, "deleting old jobs from %s: %s",
                         sqlite3_db_filename(db, "main"), cause.text);
    return rc > 0 || more;
}
