/* From rows to reports. */
#include <inttypes.h>
#include <stdbool.h>

#include "common/store/database.h"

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

/* An array of each row's one column, which holds JSON of the given type. job
 * is the value of sql's parameter, if it has one. */
static json_t *select_json(sqlite3 *db, const char *sql, int64_t job,
                           json_type type, struct error *err)
{
    json_t *values = xcheck(json_array());
    sqlite3_stmt *stmt = NULL;
    int code = sqlite3_prepare_v2(db, sql, -1, &stmt, NULL);

    if (code == SQLITE_OK && sqlite3_bind_parameter_count(stmt) > 0)
        code = sqlite3_bind_int64(stmt, 1, job);
    if (code == SQLITE_OK) {
        do
            code = sqlite3_step(stmt);
        while (code == SQLITE_ROW && append_row(values, stmt, type) == 0);
    }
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

json_t *store_list_jobs(struct store *store, struct error *err)
{
    return select_json(
        store->db,
        "SELECT serial FROM jobs ORDER BY started_ms DESC, serial DESC", 0,
        JSON_INTEGER, err);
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
