#include "common/store/history/scan.h"

#include <string.h>
#include <sys/param.h>
#include <uthash.h>

#include "common/store/database.h"

#define HOUR_MS 3600000.0

/* The unary plus keeps SQLite off indexes that would only narrow by little. */
#define OF_THE_ASKER                                                           \
    " (:cluster IS NULL OR cluster = :cluster) AND :owner IN (+uid, -1)"       \
    " AND (:user IS NULL OR :user IN (user, CAST(uid AS TEXT)))"
#define INCIDENT_FITS                                                          \
    " detected_ms >= :since AND detected_ms < :until"                          \
    " AND (:kinds IS NULL OR instr(:kinds, ',' || kind || ','))"               \
    " AND (:signature IS NULL OR instr(signature, :signature) = 1)"
#define RUN_COLUMNS "serial, uid, watched, launch, nodes, programs"
#define RUNS                                                                   \
    "SELECT " RUN_COLUMNS " FROM jobs"                                         \
    " LEFT JOIN job_digests AS d ON d.job = serial WHERE" OF_THE_ASKER
#define RUN_OVERLAPS                                                           \
    " coalesce(started_ms, 0) < :until"                                        \
    " AND coalesce(ended_ms, max(coalesce(started_ms, 0), :live)) >= :since"

enum column {
    SERIAL,
    UID,
    WATCHED,
    LAUNCH,
    NODES,
    PROGRAMS,
    ID,
    DETECTED,
    KIND,
    SIGNATURE,
    EXECUTABLE,
    MPI_LIBRARY,
    CULPRITS,
    GUESSED,
    OPEN,
    IDLE_PERCENT,
    STALLED,
};

static const char population_sql[] = RUNS " AND" RUN_OVERLAPS;
static const char matches_sql[] =
    RUNS " AND CASE WHEN coalesce(:kinds, :signature) IS NULL THEN" RUN_OVERLAPS
         " ELSE serial IN (SELECT job FROM incidents WHERE" INCIDENT_FITS
         ") END ORDER BY started_ms DESC, serial DESC";
static const char incidents_sql[] =
    "SELECT " RUN_COLUMNS ", i.id, detected_ms, kind, signature, executable,"
    " mpi_library, culprits, guessed, lasting AND ended_ms IS NULL,"
    " idle_percent, max(stalled_ms,"
    "  lasting * coalesce(coalesce(ended_ms, :live) - began_ms, 0))"
    " FROM incidents AS i CROSS JOIN jobs ON serial = i.job"
    " CROSS JOIN job_digests AS d ON d.job = serial"
    " CROSS JOIN incident_digests ON incident = i.id"
    " WHERE" OF_THE_ASKER " AND" INCIDENT_FITS
    " AND (detected_ms < :after_ms OR i.id < :after_id)"
    " ORDER BY detected_ms DESC, i.id DESC";
static const char launches_sql[] =
    "SELECT launch, programs FROM job_digests WHERE programs != ''"
    " AND launch IN (SELECT launch FROM job_digests"
    "  WHERE programs = '' AND watched) ORDER BY job";

/* What the same owner's same command line is known to have run. */
struct launch {
    int64_t hash;
    const char *programs;
    UT_hash_handle hh;
};

struct scan {
    sqlite3 *db;
    const struct filter *filter;
    sqlite3_stmt *stmt;
    int code;
    struct arena *arena;
    struct launch *launches;
    bool knows_launches;
};

static void bind_number(struct scan *scan, const char *name, int64_t number)
{
    int index = sqlite3_bind_parameter_index(scan->stmt, name);

    if (index)
        sqlite3_bind_int64(scan->stmt, index, number);
}

static void bind_text(struct scan *scan, const char *name, const char *text)
{
    int index = sqlite3_bind_parameter_index(scan->stmt, name);

    if (index)
        sqlite3_bind_text(scan->stmt, index, text, -1, SQLITE_STATIC);
}

static struct scan begin(struct store *store, const struct filter *filter,
                         const char *sql)
{
    struct scan scan = {
        .db = store->db, .filter = filter, .arena = arena_create()};

    scan.code = sqlite3_prepare_v2(scan.db, sql, -1, &scan.stmt, NULL);
    bind_text(&scan, ":cluster", filter->cluster);
    bind_text(&scan, ":user", filter->user);
    bind_text(&scan, ":kinds", filter->kinds);
    bind_text(&scan, ":signature", filter->signature);
    bind_number(&scan, ":owner", filter->owner);
    bind_number(&scan, ":since", filter->since_ms);
    bind_number(&scan, ":until", filter->until_ms);
    bind_number(&scan, ":live", filter->live_ms);
    return scan;
}

static bool step(struct scan *scan)
{
    if (scan->code == SQLITE_OK || scan->code == SQLITE_ROW)
        scan->code = sqlite3_step(scan->stmt);
    return scan->code == SQLITE_ROW;
}

static int end(struct scan *scan, struct error *err)
{
    sqlite3_finalize(scan->stmt);
    HASH_CLEAR(hh, scan->launches);
    arena_destroy(scan->arena);
    if (scan->code == SQLITE_ROW || scan->code == SQLITE_DONE)
        return 0;
    return error_set(err, "reading the history: %s",
                     sqlite3_errstr(scan->code));
}

static const char *text_at(sqlite3_stmt *stmt, int column)
{
    return (const char *)sqlite3_column_text(stmt, column);
}

static const char *list_at(sqlite3_stmt *stmt, int column)
{
    const char *list = text_at(stmt, column);

    return list ? list : "";
}

/* The command says nothing of the library that was loaded on another day. */
static const char *without_libraries(struct arena *arena, const char *programs)
{
    char *copy = arena_strdup(arena, programs);
    bool in_library = false;
    char *to = copy;

    for (const char *from = programs; *from; from++) {
        if (!in_library || *from == '\n')
            *to++ = *from;
        in_library = *from == '\t' || (in_library && *from != '\n');
    }
    *to = '\0';
    return copy;
}

static struct launch *find_launch(struct scan *scan, int64_t hash)
{
    struct launch *launch;

    HASH_FIND(hh, scan->launches, &hash, sizeof(hash), launch);
    return launch;
}

static void load_launches(struct scan *scan)
{
    sqlite3_stmt *stmt = NULL;
    int code = sqlite3_prepare_v2(scan->db, launches_sql, -1, &stmt, NULL);

    scan->knows_launches = true;
    while (stmt && (code = sqlite3_step(stmt)) == SQLITE_ROW) {
        int64_t hash = sqlite3_column_int64(stmt, 0);
        struct launch *launch;

        if (find_launch(scan, hash))
            continue;
        launch = arena_alloc(scan->arena, 1, sizeof(*launch));
        launch->hash = hash;
        launch->programs = without_libraries(scan->arena, list_at(stmt, 1));
        HASH_ADD(hh, scan->launches, hash, sizeof(hash), launch);
    }
    if (code != SQLITE_DONE)
        scan->code = code;
    sqlite3_finalize(stmt);
}

static struct scan_run read_run(const struct scan *scan)
{
    return (struct scan_run){
        .serial = sqlite3_column_int64(scan->stmt, SERIAL),
        .uid = sqlite3_column_int64(scan->stmt, UID),
        .watched = sqlite3_column_int(scan->stmt, WATCHED),
        .nodes = list_at(scan->stmt, NODES),
        .programs = list_at(scan->stmt, PROGRAMS),
    };
}

/* Earlier releases noted the executable only in incidents. */
static void infer_programs(struct scan *scan, struct scan_run *run)
{
    const struct launch *launch;

    if (*run->programs || !run->watched ||
        sqlite3_column_type(scan->stmt, LAUNCH) == SQLITE_NULL)
        return;
    if (!scan->knows_launches)
        load_launches(scan);
    launch = find_launch(scan, sqlite3_column_int64(scan->stmt, LAUNCH));
    if (launch)
        run->programs = launch->programs;
}

static bool fits_nodes(const struct filter *filter, const char *nodes)
{
    for (const char *stop; (stop = strchr(nodes, '\n')); nodes = stop + 1) {
        if (filter_has_node(filter, nodes, (size_t)(stop - nodes)))
            return true;
    }
    return !filter->nodes;
}

static bool fits_programs(const struct filter *filter, const char *programs)
{
    bool fits = !filter->executable;

    for (const char *stop; !fits && (stop = strchr(programs, '\n'));
         programs = stop + 1) {
        char *path = xcheck(strndup(programs, strcspn(programs, "\t")));

        fits = filter_has_executable(filter, path);
        free(path);
    }
    return fits;
}

int scan_runs(struct store *store, const struct filter *filter,
              enum scan_runs which,
              bool (*visit)(void *owner, const struct scan_run *run),
              void *owner, struct error *err)
{
    struct scan scan = begin(
        store, filter, which == SCAN_MATCHES ? matches_sql : population_sql);

    while (step(&scan)) {
        struct scan_run run = read_run(&scan);

        if (!fits_nodes(filter, run.nodes))
            continue;
        if (which == SCAN_POPULATION || filter->executable)
            infer_programs(&scan, &run);
        if (fits_programs(filter, run.programs) && !visit(owner, &run))
            break;
    }
    return end(&scan, err);
}

static struct scan_incident read_incident(const struct scan *scan)
{
    sqlite3_stmt *stmt = scan->stmt;

    return (struct scan_incident){
        .run = read_run(scan),
        .id = sqlite3_column_int64(stmt, ID),
        .detected_ms = sqlite3_column_int64(stmt, DETECTED),
        .kind = list_at(stmt, KIND),
        .signature = text_at(stmt, SIGNATURE),
        .executable = text_at(stmt, EXECUTABLE),
        .mpi_library = text_at(stmt, MPI_LIBRARY),
        .culprits = list_at(stmt, CULPRITS),
        .guessed = sqlite3_column_int(stmt, GUESSED),
        .open = sqlite3_column_int(stmt, OPEN),
        .core_hours = sqlite3_column_double(stmt, IDLE_PERCENT) / 100 *
                      sqlite3_column_double(stmt, STALLED) / HOUR_MS,
    };
}

int scan_incidents(struct store *store, const struct filter *filter,
                   bool from_cursor,
                   bool (*visit)(void *owner,
                                 const struct scan_incident *incident),
                   void *owner, struct error *err)
{
    struct scan scan = begin(store, filter, incidents_sql);
    bool resumes = from_cursor && filter->has_cursor;
    int64_t after_ms = resumes ? filter->after[0] : INT64_MAX;

    bind_number(&scan, ":after_ms", after_ms);
    bind_number(&scan, ":after_id", filter->after[1]);
    if (after_ms < filter->until_ms)
        bind_number(&scan, ":until", after_ms + 1);
    while (step(&scan)) {
        struct scan_incident incident = read_incident(&scan);
        bool fits = incident.executable
                        ? filter_has_executable(filter, incident.executable)
                        : fits_programs(filter, incident.run.programs);

        if (fits && fits_nodes(filter, incident.run.nodes) &&
            !visit(owner, &incident))
            break;
    }
    return end(&scan, err);
}
