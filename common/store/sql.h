/* sql.h - a series of statements whose parameters and rows are JSON. After a
 * failure the rest do nothing, so it is enough to check once, at the end. */
#ifndef COMMON_SQL_H
#define COMMON_SQL_H

#include <stdbool.h>

#include "common/store/store.h"

struct sql;

/* Also begins a transaction, unless one is open. */
struct sql *sql_begin(struct store *store);

/* The same, for statements that only read. They see one moment of the store,
 * and neither wait for a writer nor hold one up. */
struct sql *sql_begin_reading(struct store *store);

/* Runs one statement. Its parameters ?1, ?2 and so on come from an array as
 * json_pack() builds it; objects and arrays are bound as JSON text. Returns an
 * array with an object for each row, in which a column named "body" or
 * "subject" is parsed. It lasts until sql_end(). */
json_t *sql_rows(struct sql *sql, const char *text, const char *format, ...);

/* The same, for the first row. NULL if there is none. */
#define sql_row(...) json_array_get(sql_rows(__VA_ARGS__), 0)

/* A member of a row or of another object: 0 if it is missing. */
json_int_t sql_number(const json_t *row, const char *name);

/* Commits or rolls back what sql_begin() began, and frees sql. Returns a new
 * reference to result, or JSON null for NULL. After any failure it returns
 * NULL, with errno as store_put() sets it. */
json_t *sql_end(struct sql *sql, json_t *result, struct error *err);

#endif
