/* reading.h - one question, and one moment of the store for all its statements.
 */
#ifndef COMMON_READING_H
#define COMMON_READING_H

#include "common/store/history/catalog.h"
#include "common/store/history/filter.h"
#include "common/store/sql.h"

struct reading {
    struct store *store;
    struct filter filter;
    struct sql *sql;
    const struct catalog *catalog;
    json_t *rows;
    size_t bytes;
    json_t *next;
    bool more;
};

/* Each returns 0 or -1. Either way, call reading_end(). */
int reading_begin(struct reading *reading, struct store *store,
                  const json_t *arguments, struct error *err);
int reading_begin_with_catalog(struct reading *reading, struct store *store,
                               const json_t *arguments, struct error *err);

/* Takes over result, and returns it unless a statement has failed. */
json_t *reading_end(struct reading *reading, json_t *result, struct error *err);

/* The members of an incident_row that come straight from the tables, or NULL.
 * They last until reading_end(). */
json_t *reading_describe(struct reading *reading, int64_t id);

/* The rows under name, and the cursor. The caller owns the result. */
json_t *reading_page(const struct reading *reading, const char *name);

#endif
