/* database.h - what the store's own modules share. */
#ifndef COMMON_DATABASE_H
#define COMMON_DATABASE_H

#include <sqlite3.h>

#include "common/store/store.h"

/* "JPLS", in SQLite's application_id. */
#define DATABASE_APPLICATION_ID 0x4a504c53

#define DATABASE_BUSY_TIMEOUT_MS 2000

#define DATABASE_KEPT_STATEMENTS 64

struct store {
    sqlite3 *db;
    struct {
        size_t length; /* of its text */
        sqlite3_stmt *stmt;
    } kept[DATABASE_KEPT_STATEMENTS];
    size_t prepared_count;
    struct catalog *catalog; /* NULL until the history is asked */
};

/* The text of schema/NNN-*.sql, in order, then NULL. Made by the build. */
extern const char *const database_migrations[];

/* Each returns 0, or -1 with the bare cause in err. */

/* Opens path with SQLite's URI parameters, such as "mode=ro". The caller
 * closes *db, also after a failure. */
int database_connect(const char *path, const char *parameters, sqlite3 **db,
                     struct error *err);

int database_run(sqlite3 *db, const char *sql, struct error *err);

/* Fails unless db is ours and no newer than this build, or is blank. Sets
 * *version, to 0 if it is blank. */
int database_check(sqlite3 *db, int *version, struct error *err);

/* Checks store and brings it to this build's version, at once or not at all. */
int database_migrate(struct store *store, struct error *err);

/* Commits the open transaction if rc is 0, and else rolls it back. */
int database_finish(sqlite3 *db, int rc, struct error *err);

/* Describes db's last failure. */
int database_error(sqlite3 *db, struct error *err);

/* Like sqlite3_prepare_v2(), but the store keeps the statement for the next
 * time. Call database_release() before preparing another. */
int database_prepare(struct store *store, const char *sql, sqlite3_stmt **stmt);

/* Resets stmt, which may be NULL. code is SQLite's latest about it: anything
 * but a row or the end is a failure. */
int database_release(struct store *store, sqlite3_stmt *stmt, int code,
                     struct error *err);

#endif
