#include "common/store/history/run.h"

#include <stdlib.h>
#include <string.h>

#include "common/store/database.h"

static const char run_sql[] =
    "SELECT uid, started_ms, ended_ms, launch, cluster, user, watched, nodes,"
    " programs, EXISTS (SELECT 1 FROM incidents WHERE job = ?1)"
    " FROM jobs LEFT JOIN job_digests ON job = serial WHERE serial = ?1";

enum run_column {
    UID,
    STARTED,
    ENDED,
    LAUNCH,
    CLUSTER,
    USER,
    WATCHED,
    NODES,
    PROGRAMS,
    TROUBLED,
};

static const char incidents_sql[] =
    "SELECT id, began_ms, detected_ms, stalled_ms, idle_percent,"
    " coalesce(nullif(kind, ''), 'unknown'), signature, executable,"
    " mpi_library, culprits, guessed, lasting"
    " FROM incidents JOIN incident_digests ON incident = id"
    " WHERE job = ?1 AND detected_ms IS NOT NULL ORDER BY id";

enum incident_column {
    ID,
    BEGAN,
    DETECTED,
    STALLED,
    IDLE_PERCENT,
    KIND,
    SIGNATURE,
    EXECUTABLE,
    MPI_LIBRARY,
    CULPRITS,
    GUESSED,
    LASTING,
};

static const char *text_at(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);

    return text ? text : "";
}

static const struct lexicon_name *name_at(sqlite3_stmt *row, int column,
                                          struct lexicon *lexicon)
{
    const char *text = text_at(row, column);

    return lexicon_keep(lexicon, text, strlen(text));
}

static int64_t number_at(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL
               ? RUN_UNKNOWN
               : sqlite3_column_int64(row, column);
}

static size_t count_items(const char *list)
{
    size_t count = 0;

    for (; *list; list++)
        count += *list == '\n';
    return count;
}

/* room is for as many indexes as list has items. */
static struct run_nodes read_nodes(const char *list, void *room,
                                   struct lexicon *lexicon)
{
    struct run_nodes nodes = {room, 0};

    for (const char *stop; (stop = strchr(list, '\n')); list = stop + 1) {
        if (stop > list)
            nodes.indexes[nodes.count++] =
                lexicon_keep(lexicon, list, (size_t)(stop - list))->index;
    }
    return nodes;
}

static void read_programs(struct run *run, const char *list,
                          struct lexicon *lexicon)
{
    for (const char *stop; (stop = strchr(list, '\n')); list = stop + 1) {
        const char *tab = memchr(list, '\t', (size_t)(stop - list));

        if (tab && tab > list)
            run->programs[run->program_count++] = (struct run_program){
                lexicon_keep(lexicon, list, (size_t)(tab - list)),
                lexicon_keep(lexicon, tab + 1, (size_t)(stop - tab - 1))};
    }
}

/* In one piece with its programs and nodes, since there are many. */
static struct run *create_run(sqlite3_stmt *row, struct lexicon *lexicon)
{
    const char *nodes = text_at(row, NODES);
    const char *programs = text_at(row, PROGRAMS);
    size_t program_count = count_items(programs);
    struct run *run =
        xcalloc(1, sizeof(*run) + program_count * sizeof(struct run_program) +
                       count_items(nodes) * sizeof(uint32_t));

    run->uid = sqlite3_column_int64(row, UID);
    run->started_ms = sqlite3_column_int64(row, STARTED);
    run->ended_ms = number_at(row, ENDED);
    run->launch = number_at(row, LAUNCH);
    run->cluster = name_at(row, CLUSTER, lexicon);
    run->user = name_at(row, USER, lexicon);
    run->watched = sqlite3_column_int(row, WATCHED);
    run->programs = (struct run_program *)(run + 1);
    read_programs(run, programs, lexicon);
    run->nodes = read_nodes(nodes, run->programs + program_count, lexicon);
    return run;
}

static void add_incident(struct run *run, sqlite3_stmt *row,
                         struct lexicon *lexicon)
{
    const char *culprits = text_at(row, CULPRITS);
    void *room = xcalloc(count_items(culprits), sizeof(uint32_t));

    run->incidents = xreallocarray(run->incidents, run->incident_count + 1,
                                   sizeof(*run->incidents));
    run->incidents[run->incident_count++] = (struct run_incident){
        .run = run,
        .id = sqlite3_column_int64(row, ID),
        .began_ms = number_at(row, BEGAN),
        .detected_ms = sqlite3_column_int64(row, DETECTED),
        .stalled_ms = sqlite3_column_int64(row, STALLED),
        .idle_percent = sqlite3_column_int64(row, IDLE_PERCENT),
        .kind = name_at(row, KIND, lexicon),
        .signature = name_at(row, SIGNATURE, lexicon),
        .program = {name_at(row, EXECUTABLE, lexicon),
                    name_at(row, MPI_LIBRARY, lexicon)},
        .culprits = read_nodes(culprits, room, lexicon),
        .guessed = sqlite3_column_int(row, GUESSED),
        .lasting = sqlite3_column_int(row, LASTING),
    };
}

static int read_incidents(struct store *store, struct run *run,
                          struct lexicon *lexicon, struct error *err)
{
    sqlite3_stmt *stmt = NULL;
    int code = database_prepare(store, incidents_sql, &stmt);

    if (code == SQLITE_OK) {
        sqlite3_bind_int64(stmt, 1, run->serial);
        while ((code = sqlite3_step(stmt)) == SQLITE_ROW)
            add_incident(run, stmt, lexicon);
    }
    return database_release(store, stmt, code, err);
}

int run_read(struct store *store, int64_t serial, struct lexicon *lexicon,
             struct run **run, struct error *err)
{
    sqlite3_stmt *stmt = NULL;
    int code = database_prepare(store, run_sql, &stmt);
    bool troubled = false;

    *run = NULL;
    if (code == SQLITE_OK) {
        sqlite3_bind_int64(stmt, 1, serial);
        code = sqlite3_step(stmt);
    }
    if (code == SQLITE_ROW) {
        *run = create_run(stmt, lexicon);
        (*run)->serial = serial;
        troubled = sqlite3_column_int(stmt, TROUBLED);
    }
    if (database_release(store, stmt, code, err) == 0 &&
        (!troubled || read_incidents(store, *run, lexicon, err) == 0))
        return 0;
    run_destroy(*run);
    *run = NULL;
    return -1;
}

void run_destroy(struct run *run)
{
    if (!run)
        return;
    for (size_t i = 0; i < run->incident_count; i++)
        free(run->incidents[i].culprits.indexes);
    free(run->incidents);
    free(run);
}
