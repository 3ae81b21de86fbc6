#include "common/store/sql.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/store/database.h"

struct sql {
    struct store *store;
    bool owns_transaction;
    json_t *results;
    int failure; /* an errno value, or 0 */
    struct error cause;
};

static struct sql *begin(struct store *store, const char *statement)
{
    struct sql *sql = xcalloc(1, sizeof(*sql));

    sql->store = store;
    sql->results = xcheck(json_array());
    sql->owns_transaction = sqlite3_get_autocommit(sql->store->db);
    if (sql->owns_transaction &&
        database_run(sql->store->db, statement, &sql->cause) < 0)
        sql->failure = errno;
    return sql;
}

struct sql *sql_begin(struct store *store)
{
    return begin(store, "BEGIN IMMEDIATE");
}

struct sql *sql_begin_reading(struct store *store)
{
    return begin(store, "BEGIN");
}

static int bind_value(sqlite3_stmt *stmt, int index, const json_t *value)
{
    if (json_is_integer(value))
        return sqlite3_bind_int64(stmt, index, json_integer_value(value));
    if (json_is_object(value) || json_is_array(value))
        return sqlite3_bind_text(
            stmt, index, xcheck(json_dumps(value, JSON_COMPACT)), -1, free);
    return sqlite3_bind_text(stmt, index, json_string_value(value), -1,
                             SQLITE_STATIC);
}

/* NULL for SQL's NULL, and for damaged text. */
static json_t *read_value(sqlite3_stmt *stmt, int column, const char *name)
{
    const char *text;

    if (sqlite3_column_type(stmt, column) == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(stmt, column));
    text = (const char *)sqlite3_column_text(stmt, column);
    if (text && (text_equal(name, "body") || text_equal(name, "subject")))
        return json_loads(text, 0, NULL);
    return json_string(text);
}

static json_t *read_row(sqlite3_stmt *stmt)
{
    json_t *row = xcheck(json_object());

    for (int i = 0; i < sqlite3_column_count(stmt); i++) {
        const char *name = sqlite3_column_name(stmt, i);
        json_t *value = read_value(stmt, i, name);

        json_object_set_new(row, name, value ? value : json_null());
    }
    return row;
}

static void run(struct sql *sql, const char *text, const json_t *parameters,
                json_t *rows)
{
    sqlite3_stmt *stmt = NULL;
    int code = database_prepare(sql->store, text, &stmt);

    for (size_t i = 0; code == SQLITE_OK && i < json_array_size(parameters);
         i++)
        code = bind_value(stmt, (int)i + 1, json_array_get(parameters, i));
    if (code == SQLITE_OK) {
        while ((code = sqlite3_step(stmt)) == SQLITE_ROW)
            json_array_append_new(rows, read_row(stmt));
    }
    if (database_release(sql->store, stmt, code, &sql->cause) < 0)
        sql->failure = errno;
}

json_t *sql_rows(struct sql *sql, const char *text, const char *format, ...)
{
    json_t *rows = xcheck(json_array());
    json_error_t problem;
    json_t *parameters;
    va_list args;

    va_start(args, format);
    parameters = json_vpack_ex(&problem, 0, format, args);
    va_end(args);
    if (!sql->failure && !parameters) {
        error_set(&sql->cause, "a value is malformed: %s", problem.text);
        sql->failure = EINVAL;
    }
    if (!sql->failure)
        run(sql, text, parameters, rows);
    json_decref(parameters);
    json_array_append_new(sql->results, rows);
    return rows;
}

json_int_t sql_number(const json_t *row, const char *name)
{
    return json_integer_value(json_object_get(row, name));
}

json_t *sql_end(struct sql *sql, json_t *result, struct error *err)
{
    int failure = sql->failure;

    if (sql->owns_transaction &&
        database_finish(sql->store->db, failure ? -1 : 0, &sql->cause) < 0 &&
        !failure)
        failure = errno;
    if (failure) {
        error_set(err, "%s", sql->cause.text);
        result = NULL;
    } else {
        result = result ? json_incref(result) : json_null();
    }
    json_decref(sql->results);
    free(sql);
    errno = failure;
    return result;
}
