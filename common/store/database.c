#include "common/store/database.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/store/digest.h"
#include "common/store/history/catalog.h"

#define READ_AHEAD_BYTES 65536

int database_error(sqlite3 *db, struct error *err)
{
    int code = sqlite3_errcode(db);
    int cause = sqlite3_system_errno(db);

    errno = code == SQLITE_FULL || code == SQLITE_IOERR ||
                    code == SQLITE_BUSY || code == SQLITE_CANTOPEN ||
                    code == SQLITE_READONLY
                ? EAGAIN
                : EINVAL;
    if (cause != 0 && (code == SQLITE_CANTOPEN || code == SQLITE_IOERR))
        return error_set(err, "%s", strerror(cause));
    return error_set(err, "%s", sqlite3_errmsg(db));
}

/* Escapes every byte, so that nothing in path reads as URI syntax. */
static char *uri_for(const char *path, const char *parameters)
{
    char *escaped = xcalloc(strlen(path) + 1, 3);
    char *uri;

    for (size_t i = 0; path[i]; i++)
        snprintf(escaped + 3 * i, 4, "%%%02x", (unsigned char)path[i]);
    uri = xasprintf("file:%s%s?%s", *path == '/' ? "" : "./", escaped,
                    parameters);
    free(escaped);
    return uri;
}

int database_connect(const char *path, const char *parameters, sqlite3 **db,
                     struct error *err)
{
    char *uri = uri_for(path, parameters);
    int code = sqlite3_open_v2(
        uri, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI,
        NULL);

    free(uri);
    if (code != SQLITE_OK)
        return database_error(*db, err);
    sqlite3_busy_timeout(*db, DATABASE_BUSY_TIMEOUT_MS);
    return database_run(*db, "PRAGMA foreign_keys = ON", err);
}

int database_run(sqlite3 *db, const char *sql, struct error *err)
{
    if (sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK)
        return database_error(db, err);
    return 0;
}

int database_prepare(struct store *store, const char *sql, sqlite3_stmt **stmt)
{
    size_t length = strlen(sql);
    size_t slot;
    int code;

    for (slot = 0; slot < DATABASE_KEPT_STATEMENTS; slot++) {
        *stmt = store->kept[slot].stmt;
        if (*stmt && store->kept[slot].length == length &&
            strcmp(sqlite3_sql(*stmt), sql) == 0)
            return SQLITE_OK;
    }
    slot = store->prepared_count++ % DATABASE_KEPT_STATEMENTS;
    sqlite3_finalize(store->kept[slot].stmt);
    code = sqlite3_prepare_v2(store->db, sql, -1, stmt, NULL);
    store->kept[slot].length = length;
    store->kept[slot].stmt = *stmt;
    return code;
}

int database_release(struct store *store, sqlite3_stmt *stmt, int code,
                     struct error *err)
{
    int rc = code == SQLITE_ROW || code == SQLITE_DONE
                 ? 0
                 : database_error(store->db, err);
    int cause = errno;

    if (stmt) {
        sqlite3_reset(stmt);
        sqlite3_clear_bindings(stmt);
    }
    errno = cause;
    return rc;
}

int database_finish(sqlite3 *db, int rc, struct error *err)
{
    int cause;

    if (rc == 0 && database_run(db, "COMMIT", err) == 0)
        return 0;
    cause = errno;
    database_run(db, "ROLLBACK", NULL);
    errno = cause;
    return -1;
}

static int read_number(sqlite3 *db, const char *sql, int *number,
                       struct error *err)
{
    sqlite3_stmt *stmt = NULL;
    int rc = 0;

    if (sqlite3_prepare_v2(db, sql, -1, &stmt, NULL) == SQLITE_OK &&
        sqlite3_step(stmt) == SQLITE_ROW)
        *number = sqlite3_column_int(stmt, 0);
    else
        rc = database_error(db, err);
    sqlite3_finalize(stmt);
    return rc;
}

static int latest_version(void)
{
    int version = 0;

    while (database_migrations[version])
        version++;
    return version;
}

int database_check(sqlite3 *db, int *version, struct error *err)
{
    int application = 0;
    int objects = 0;

    if (read_number(db, "PRAGMA application_id", &application, err) < 0 ||
        read_number(db, "PRAGMA user_version", version, err) < 0 ||
        read_number(db, "SELECT count(*) FROM sqlite_master", &objects, err))
        return -1;
    if (application == 0 && *version == 0 && objects == 0)
        return 0;
    if (application != DATABASE_APPLICATION_ID || *version < 1)
        return error_set(err, "it is not a jobpulse database");
    if (*version > latest_version())
        return error_set(err,
                         "a newer jobpulse wrote it (its version is %d, and "
                         "this program reads up to %d)",
                         *version, latest_version());
    return 0;
}

static int apply_migrations(sqlite3 *db, struct error *err)
{
    char stamp[96];
    int version = 0;

    if (database_check(db, &version, err) < 0)
        return -1;
    if (version == latest_version())
        return 0;
    for (; database_migrations[version]; version++) {
        if (database_run(db, database_migrations[version], err) < 0)
            return -1;
    }
    snprintf(stamp, sizeof(stamp),
             "PRAGMA application_id = %d; PRAGMA user_version = %d",
             DATABASE_APPLICATION_ID, version);
    return database_run(db, stamp, err);
}

int database_migrate(struct store *store, struct error *err)
{
    sqlite3 *db = store->db;
    int rc;

    if (database_run(db, "BEGIN IMMEDIATE", err) < 0)
        return -1;
    rc = apply_migrations(db, err);
    if (rc == 0)
        rc = digest_catch_up(store, err);
    return database_finish(db, rc, err);
}

static struct store *open_with(const char *path, const char *mode,
                               const char *settings, struct error *err)
{
    struct store *store = xcalloc(1, sizeof(*store));
    struct error cause;

    /* Checked first, since the settings change the file. */
    if (database_connect(path, mode, &store->db, &cause) == 0 &&
        database_check(store->db, &(int){0}, &cause) == 0 &&
        database_run(store->db, settings, &cause) == 0 &&
        database_migrate(store, &cause) == 0)
        return store;
    error_set(err, "opening %s: %s", path, cause.text);
    store_close(store);
    return NULL;
}

struct store *store_open(const char *path, struct error *err)
{
    return open_with(path, "mode=rwc",
                     "PRAGMA auto_vacuum = INCREMENTAL;"
                     "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL",
                     err);
}

struct store *store_open_scratch(const char *path, struct error *err)
{
    return open_with(path, "mode=rwc", "PRAGMA synchronous = OFF", err);
}

struct store *store_open_memory(struct error *err)
{
    return open_with("memory", "mode=memory", "", err);
}

/* Fills the kernel's cache from front to back, which is several times faster
 * than in the order of the tables. It uses SQLite's descriptor, since closing
 * one of our own would end SQLite's locks. The check reports any failure. */
static void read_ahead(sqlite3 *db)
{
    char *chunk = xcalloc(1, READ_AHEAD_BYTES);
    sqlite3_file *file = NULL;
    sqlite3_int64 offset = 0;

    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    while (file && file->pMethods &&
           file->pMethods->xRead(file, chunk, READ_AHEAD_BYTES, offset) ==
               SQLITE_OK)
        offset += READ_AHEAD_BYTES;
    free(chunk);
}

static int check_pages(sqlite3 *db, struct error *err)
{
    int faults = 0;

    read_ahead(db);
    if (read_number(db,
                    "SELECT count(*) FROM pragma_quick_check(1)"
                    " WHERE quick_check != 'ok'",
                    &faults, err) < 0)
        return -1;
    return faults ? error_set(err, "%s", sqlite3_errstr(SQLITE_CORRUPT)) : 0;
}

struct store *store_open_snapshot(const char *path, struct error *err)
{
    struct store *store = xcalloc(1, sizeof(*store));
    struct error cause;

    if (database_connect(path, "mode=ro", &store->db, &cause) == 0 &&
        database_run(store->db, "BEGIN", &cause) == 0 &&
        database_check(store->db, &(int){0}, &cause) == 0 &&
        check_pages(store->db, &cause) == 0)
        return store;
    error_set(err, "opening %s: %s", path, cause.text);
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    catalog_destroy(store->catalog);
    for (size_t i = 0; i < DATABASE_KEPT_STATEMENTS; i++)
        sqlite3_finalize(store->kept[i].stmt);
    sqlite3_close(store->db);
    free(store);
}
