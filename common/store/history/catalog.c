#include "common/store/history/catalog.h"

#include <stdlib.h>

#include "common/store/database.h"

/* Names outlive their runs, so past twice the first count and this many more
 * the catalog starts over. */
#define SPARE_NAMES 50000

static const char span_sql[] = "SELECT (SELECT min(number) FROM job_changes),"
                               " (SELECT max(number) FROM job_changes)";
static const char all_sql[] = "SELECT serial FROM jobs ORDER BY serial";
static const char changed_sql[] =
    "SELECT DISTINCT job FROM job_changes WHERE number > ?1 ORDER BY job";

static void empty(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->run_count; i++)
        run_destroy(catalog->runs[i]);
    free(catalog->runs);
    lexicon_clear(&catalog->lexicon);
    *catalog = (struct catalog){0};
}

void catalog_destroy(struct catalog *catalog)
{
    if (catalog)
        empty(catalog);
    free(catalog);
}

struct serials {
    int64_t *items; /* rising */
    size_t count;
};

static int list_due(struct store *store, const struct catalog *catalog,
                    struct serials *due, struct arena *arena, struct error *err)
{
    sqlite3_stmt *stmt = NULL;
    int code =
        database_prepare(store, catalog->filled ? changed_sql : all_sql, &stmt);

    if (code == SQLITE_OK && catalog->filled)
        code = sqlite3_bind_int64(stmt, 1, catalog->change);
    if (code == SQLITE_OK) {
        while ((code = sqlite3_step(stmt)) == SQLITE_ROW)
            ARENA_APPEND(arena, due->items, due->count,
                         sqlite3_column_int64(stmt, 0));
    }
    return database_release(store, stmt, code, err);
}

/* After a failure some runs are missing. */
static int read_again(struct store *store, struct catalog *catalog,
                      const struct serials *due, struct error *err)
{
    struct run **old = catalog->runs;
    struct run **runs =
        xcalloc(catalog->run_count + due->count, sizeof(struct run *));
    size_t count = 0;
    size_t next = 0;
    int rc = 0;

    for (size_t i = 0; i < due->count && rc == 0; i++) {
        while (next < catalog->run_count && old[next]->serial < due->items[i])
            runs[count++] = old[next++];
        if (next < catalog->run_count && old[next]->serial == due->items[i]) {
            catalog->incident_count -= old[next]->incident_count;
            run_destroy(old[next++]);
        }
        rc = run_read(store, due->items[i], &catalog->lexicon, &runs[count],
                      err);
        if (runs[count])
            catalog->incident_count += runs[count++]->incident_count;
    }
    while (next < catalog->run_count)
        runs[count++] = old[next++];
    free(old);
    catalog->runs = runs;
    catalog->run_count = count;
    return rc;
}

/* The first run of one owner's one command line whose programs are known. */
struct launch {
    int64_t hash;
    const struct run *lender;
    UT_hash_handle hh;
};

static struct launch *find_launch(struct launch *launches, int64_t hash)
{
    struct launch *launch;

    HASH_FIND(hh, launches, &hash, sizeof(hash), launch);
    return launch;
}

/* Earlier releases noted the executable only in incidents. */
static void lend_programs(struct catalog *catalog, struct arena *arena)
{
    struct launch *launches = NULL;
    struct run **needy = NULL;
    size_t count = 0;

    for (size_t i = 0; i < catalog->run_count; i++) {
        struct run *run = catalog->runs[i];
        struct launch *launch;

        if ((run->program_count > 0 && !run->borrows) || !run->watched ||
            run->launch == RUN_UNKNOWN)
            continue;
        run->borrows = true;
        ARENA_APPEND(arena, needy, count, run);
        if (find_launch(launches, run->launch))
            continue;
        launch = arena_alloc(arena, 1, sizeof(*launch));
        launch->hash = run->launch;
        HASH_ADD(hh, launches, hash, sizeof(launch->hash), launch);
    }
    for (size_t i = 0; launches && i < catalog->run_count; i++) {
        const struct run *run = catalog->runs[i];
        struct launch *launch = find_launch(launches, run->launch);

        if (launch && !launch->lender && !run->borrows && run->program_count)
            launch->lender = run;
    }
    for (size_t i = 0; i < count; i++) {
        const struct run *lender =
            find_launch(launches, needy[i]->launch)->lender;

        needy[i]->programs = lender ? lender->programs : NULL;
        needy[i]->program_count = lender ? lender->program_count : 0;
    }
    HASH_CLEAR(hh, launches);
}

/* The numbers of the changes on record; zeros if there are none. */
static int read_span(struct store *store, int64_t *first, int64_t *last,
                     struct error *err)
{
    sqlite3_stmt *stmt = NULL;
    int code = database_prepare(store, span_sql, &stmt);

    if (code == SQLITE_OK && (code = sqlite3_step(stmt)) == SQLITE_ROW) {
        *first = sqlite3_column_int64(stmt, 0);
        *last = sqlite3_column_int64(stmt, 1);
    }
    return database_release(store, stmt, code, err);
}

static int update(struct store *store, struct catalog *catalog,
                  struct arena *arena, struct error *err)
{
    struct serials due = {0};
    int64_t first = 0;
    int64_t last = 0;

    if (read_span(store, &first, &last, err) < 0)
        return -1;
    if (catalog->filled && last == catalog->change)
        return 0;
    if (first > catalog->change + 1 || last < catalog->change ||
        catalog->lexicon.count > 2 * catalog->first_names + SPARE_NAMES)
        empty(catalog);
    if (list_due(store, catalog, &due, arena, err) < 0 ||
        read_again(store, catalog, &due, err) < 0)
        return -1;
    lend_programs(catalog, arena);
    if (!catalog->filled)
        catalog->first_names = catalog->lexicon.count;
    catalog->filled = true;
    catalog->change = last;
    return 0;
}

const struct catalog *catalog_of(struct store *store, struct error *err)
{
    struct arena *arena = arena_create();
    int rc;

    if (!store->catalog)
        store->catalog = xcalloc(1, sizeof(*store->catalog));
    rc = update(store, store->catalog, arena, err);
    if (rc < 0)
        empty(store->catalog);
    arena_destroy(arena);
    return rc < 0 ? NULL : store->catalog;
}
