/* From rows to reports. */
#include <inttypes.h>
#include <stdbool.h>

#include "common/base/text.h"
#include "common/store/database.h"

#define MAX_CLAIMS 256

static int append_row(json_t *values, sqlite3_stmt *stmt, json_type type)
{
    const char *text = (const char *)sqlite3_column_text(stmt, 0);
    json_t *value = text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;

    if (!value || json_typeof(value) != type) {
        json_decref(value);
        return -1;
    }
    return json_array_append_new(values, value);
}

/* An array of each row's one column, which holds JSON of the given type. Takes
 * over stmt, which may be NULL. */
static json_t *collect(sqlite3 *db, sqlite3_stmt *stmt, json_type type,
                       struct error *err)
{
    json_t *values = xcheck(json_array());
    int code;

    do
        code = stmt ? sqlite3_step(stmt) : SQLITE_ERROR;
    while (code == SQLITE_ROW && append_row(values, stmt, type) == 0);
    if (code != SQLITE_DONE) {
        error_set(err, "reading the database: %s",
                  code == SQLITE_ROW ? "a record is damaged"
                                     : sqlite3_errmsg(db));
        json_decref(values);
        values = NULL;
    }
    sqlite3_finalize(stmt);
    return values;
}

/* job is the value of sql's parameter, if it has one. */
static json_t *select_json(sqlite3 *db, const char *sql, int64_t job,
                           json_type type, struct error *err)
{
    sqlite3_stmt *stmt = NULL;

    if (sqlite3_prepare_v2(db, sql, -1, &stmt, NULL) == SQLITE_OK &&
        sqlite3_bind_parameter_count(stmt) > 0)
        sqlite3_bind_int64(stmt, 1, job);
    return collect(db, stmt, type, err);
}

json_t *store_find_claims(struct store *store,
                          const struct store_filter *filter, struct error *err)
{
    /* SQLite may lack JSON functions. No string can hold these bare quotes. */
    static const char sql[] =
        "SELECT body FROM jobs WHERE cluster = ?1 AND id = ?2"
        " AND ?3 IN (uid, -1) AND ?4 IN (attempt, -1)"
        " ORDER BY instr(body, '\"vouched\":true') = 0, serial DESC LIMIT ?5";
    sqlite3_stmt *stmt = NULL;

    if (sqlite3_prepare_v2(store->db, sql, -1, &stmt, NULL) == SQLITE_OK) {
        sqlite3_bind_text(stmt, 1, filter->cluster, -1, SQLITE_STATIC);
        sqlite3_bind_text(stmt, 2, filter->id, -1, SQLITE_STATIC);
        sqlite3_bind_int64(stmt, 3, filter->uid);
        sqlite3_bind_int64(stmt, 4, filter->attempt);
        sqlite3_bind_int64(stmt, 5, MAX_CLAIMS);
    }
    return collect(store->db, stmt, JSON_OBJECT, err);
}

json_t *store_list_jobs(struct store *store, struct error *err)
{
    return select_json(
        store->db,
        "SELECT serial FROM jobs ORDER BY started_ms DESC, serial DESC", 0,
        JSON_INTEGER, err);
}

json_t *store_list_running(struct store *store, struct error *err)
{
    return select_json(store->db,
                       "SELECT serial FROM jobs WHERE ended_ms IS NULL", 0,
                       JSON_INTEGER, err);
}

/* Takes over stmt, which may be NULL. No row gives 0. */
static int64_t select_number(sqlite3 *db, sqlite3_stmt *stmt, struct error *err)
{
    int code = stmt ? sqlite3_step(stmt) : SQLITE_ERROR;
    int64_t number = code == SQLITE_ROW ? sqlite3_column_int64(stmt, 0) : 0;

    if (code != SQLITE_ROW && code != SQLITE_DONE)
        number = error_set(err, "reading the database: %s", sqlite3_errmsg(db));
    sqlite3_finalize(stmt);
    return number;
}

int64_t store_find_job(struct store *store, const char *cluster, const char *id,
                       uint32_t uid, uint32_t attempt, struct error *err)
{
    sqlite3_stmt *stmt = NULL;

    if (sqlite3_prepare_v2(store->db,
                           "SELECT serial FROM jobs WHERE id = ? AND uid = ?"
                           " AND attempt = ? AND cluster = ?",
                           -1, &stmt, NULL) == SQLITE_OK) {
        sqlite3_bind_text(stmt, 1, id, -1, SQLITE_STATIC);
        sqlite3_bind_int64(stmt, 2, uid);
        sqlite3_bind_int64(stmt, 3, attempt);
        sqlite3_bind_text(stmt, 4, cluster, -1, SQLITE_STATIC);
    }
    return select_number(store->db, stmt, err);
}

int64_t store_last_incident_id(struct store *store, struct error *err)
{
    sqlite3_stmt *stmt = NULL;

    sqlite3_prepare_v2(
        store->db,
        "SELECT max(id) FROM (SELECT max(id) AS id FROM incidents"
        " UNION SELECT value FROM marks WHERE name = 'incident_id')",
        -1, &stmt, NULL);
    return select_number(store->db, stmt, err);
}

static const struct part {
    const char *name;
    const char *sql;
    json_type type;
    bool single;
} parts[] = {
    {"job", "SELECT body FROM jobs WHERE serial = ?", JSON_OBJECT, true},
    {"incidents", "SELECT body FROM incidents WHERE job = ? ORDER BY id",
     JSON_OBJECT, false},
    {"worlds", "SELECT body FROM worlds WHERE job = ? ORDER BY serial",
     JSON_OBJECT, false},
    {"checkpoints",
     "SELECT body FROM checkpoints WHERE job = ? ORDER BY serial", JSON_OBJECT,
     false},
    {"actions", "SELECT body FROM audit WHERE job = ? ORDER BY incident",
     JSON_OBJECT, false},
    {"notices", "SELECT notices FROM jobs WHERE serial = ?", JSON_ARRAY, true},
    {"timeline", "SELECT timeline FROM jobs WHERE serial = ?", JSON_ARRAY,
     true},
};

static int add_part(json_t *report, sqlite3 *db, const struct part *part,
                    int64_t serial, struct error *err)
{
    json_t *rows = select_json(db, part->sql, serial, part->type, err);
    int rc;

    if (!rows)
        return -1;
    if (part->single && json_array_size(rows) != 1)
        rc = error_set(err, "the database has no job %" PRId64, serial);
    else if (json_array_size(rows) == 0 && text_equal(part->name, "actions"))
        rc = 0; /* only a cluster that has acted has this member */
    else
        rc = json_object_set(report, part->name,
                             part->single ? json_array_get(rows, 0) : rows);
    json_decref(rows);
    return rc;
}

json_t *store_get_report(struct store *store, int64_t serial, struct error *err)
{
    json_t *report = xcheck(json_pack("{si}", "format", STORE_REPORT_FORMAT));

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (add_part(report, store->db, &parts[i], serial, err) < 0) {
            json_decref(report);
            return NULL;
        }
    }
    return report;
}
