#include "common/store/activity.h"

#include "common/activity/chart.h"
#include "common/report/field.h"
#include "common/store/database.h"

/* Without a transaction, which would wait for the store's writer. */
static json_t *read_body(sqlite3 *db, const char *sql, int64_t serial,
                         struct error *err)
{
    sqlite3_stmt *stmt = NULL;
    int code = sqlite3_prepare_v2(db, sql, -1, &stmt, NULL);
    json_t *body = NULL;

    if (code == SQLITE_OK) {
        sqlite3_bind_int64(stmt, 1, serial);
        code = sqlite3_step(stmt);
    }
    if (code == SQLITE_ROW)
        body = json_loads((const char *)sqlite3_column_text(stmt, 0), 0, NULL);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        error_set(err, "reading the database: %s", sqlite3_errmsg(db));
    else if (!body)
        body = json_null();
    sqlite3_finalize(stmt);
    return body;
}

json_t *store_get_packed_activity(struct store *store, int64_t serial,
                                  struct error *err)
{
    return read_body(store->db, "SELECT body FROM activity WHERE job = ?",
                     serial, err);
}

json_t *store_get_activity(struct store *store, const json_t *key,
                           struct error *err)
{
    int64_t serial = store_find_job(
        store, field_raw(key, "cluster"), field_raw(key, "id"),
        field_count(key, "uid"), field_count(key, "attempt"), err);
    json_t *job, *packed, *activity = NULL;

    if (serial <= 0)
        return serial == 0 ? json_null() : NULL;
    job = read_body(store->db, "SELECT body FROM jobs WHERE serial = ?", serial,
                    err);
    if (!json_is_object(job))
        return job;
    packed = store_get_packed_activity(store, serial, err);
    if (packed)
        activity = chart_stored_activity(job, packed);
    json_decref(packed);
    json_decref(job);
    return activity;
}
