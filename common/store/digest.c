#include "common/store/digest.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/hash.h"
#include "common/report/field.h"
#include "common/store/sql.h"

#define SHOWN_CULPRIT_NODES 16
#define CATCH_UP_BATCH 256

int64_t digest_idle_percent(const json_t *incident)
{
    int64_t ranks = MIN(field_count(incident, "size"), 1 << 24);

    /* Ranks that advance behind a lost agent lose no time. */
    if (field_flag(incident, "advancing"))
        return 0;
    if (!field_is(incident, "kind", "straggler"))
        return ranks * 100;
    return ranks * MIN(field_count(json_object_get(incident, "straggler"),
                                   "cost_percent"),
                       100);
}

/* Scrubbed names hold neither tabs nor line feeds. */
static const char *list_of(struct arena *arena, const json_t *names)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = xcheck(open_memstream(&text, &size));

    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = field_string(arena, json_array_get(names, i));

        if (name)
            fprintf(out, "%s\n", name);
    }
    fclose(out);
    return arena_take(arena, xcheck(text));
}

static json_t *brief_of(struct arena *arena, const json_t *incident)
{
    const json_t *all = json_object_get(incident, "culprit_nodes");
    const char *summary = field_raw(incident, "summary");
    const char *ranks = field_text(arena, incident, "culprit_ranks");
    json_t *nodes = xcheck(json_array());

    for (size_t i = 0; i < MIN(json_array_size(all), SHOWN_CULPRIT_NODES); i++)
        json_array_append(nodes, json_array_get(all, i));
    return json_pack("{ss sI ss so}", "summary", summary ? summary : "", "size",
                     (json_int_t)field_count(incident, "size"), "culprit_ranks",
                     ranks ? ranks : "", "culprit_nodes", nodes);
}

static bool is_lasting(const json_t *incident, const json_t *worlds)
{
    const char *name = field_raw(incident, "world");

    /* A crash is over at once, and has no such member. */
    if (field_raw(incident, "resolved") ||
        !json_object_get(incident, "stalled_seconds"))
        return false;
    for (size_t i = 0; name && i < json_array_size(worlds); i++) {
        const json_t *row = json_array_get(worlds, i);
        const json_t *world = json_object_get(row, "body");

        if (field_is(world, "world", name))
            return !field_flag(world, "ended");
    }
    return true;
}

static void put_incident(struct sql *sql, struct arena *arena, json_int_t id,
                         const json_t *incident, const json_t *worlds)
{
    const json_t *context = json_object_get(incident, "context");
    double seconds =
        json_number_value(json_object_get(incident, "stalled_seconds"));

    sql_rows(sql,
             "INSERT OR REPLACE INTO incident_digests"
             " SELECT id, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9"
             " FROM incidents WHERE id = ?1",
             "[Is?s?siIIio]", id, field_text(arena, context, "executable"),
             field_text(arena, context, "mpi_library"),
             list_of(arena, json_object_get(incident, "culprit_nodes")),
             field_is(incident, "culprit_basis", "guess"),
             (json_int_t)digest_idle_percent(incident),
             (json_int_t)(1000 * MAX(0, MIN(seconds, INT32_MAX))),
             is_lasting(incident, worlds), brief_of(arena, incident));
}

/* programs is a set, and source has "executable" and "mpi_library". */
static void add_program(json_t *programs, struct arena *arena,
                        const json_t *source)
{
    const char *executable = field_text(arena, source, "executable");
    const char *library = field_text(arena, source, "mpi_library");

    if (executable)
        json_object_set(
            programs,
            arena_printf(arena, "%s\t%s\n", executable, library ? library : ""),
            json_true());
}

static const char *programs_of(struct arena *arena, const json_t *worlds,
                               const json_t *incidents)
{
    json_t *programs = xcheck(json_object());
    char *text = NULL;
    size_t size = 0;
    FILE *out = xcheck(open_memstream(&text, &size));
    const char *line;
    json_t *each;
    size_t i;

    json_array_foreach (worlds, i, each)
        add_program(programs, arena, json_object_get(each, "body"));
    json_array_foreach (incidents, i, each)
        add_program(programs, arena, each);
    json_object_foreach (programs, line, each)
        fputs(line, out);
    fclose(out);
    json_decref(programs);
    return arena_take(arena, xcheck(text));
}

static json_t *launch_of(const json_t *job)
{
    const char *command = field_raw(job, "command");
    uint64_t hash = hash_number(HASH_START, field_count(job, "uid"));

    return command ? json_integer((json_int_t)(hash_text(hash, command) >> 1))
                   : json_null();
}

static const json_t *worlds_of(struct sql *sql, json_int_t serial)
{
    return sql_rows(sql, "SELECT body FROM worlds WHERE job = ?1", "[I]",
                    serial);
}

/* After its incidents. */
static void put_job(struct sql *sql, struct arena *arena, json_int_t serial,
                    const json_t *job, const json_t *worlds)
{
    const json_t *incidents = sql_rows(sql,
                                       "SELECT DISTINCT executable, mpi_library"
                                       " FROM incidents JOIN incident_digests"
                                       " ON incident = id WHERE job = ?1",
                                       "[I]", serial);

    sql_rows(sql,
             "INSERT OR REPLACE INTO job_digests"
             " VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
             "[Is?ioss]", serial, field_raw(job, "user"),
             json_array_size(worlds) + json_array_size(incidents) > 0,
             launch_of(job), list_of(arena, json_object_get(job, "nodes")),
             programs_of(arena, worlds, incidents));
}

int digest_put(struct store *store, int64_t serial, const json_t *report,
               struct error *err)
{
    struct arena *arena = arena_create();
    struct sql *sql = sql_begin(store);
    const json_t *worlds = worlds_of(sql, serial);
    const json_t *each;
    size_t i;

    json_array_foreach (json_object_get(report, "incidents"), i, each)
        put_incident(sql, arena, sql_number(each, "id"), each, worlds);
    put_job(sql, arena, serial, json_object_get(report, "job"), worlds);
    arena_destroy(arena);
    return sql_end(sql, NULL, err) ? 0 : -1;
}

static void catch_up_on(struct sql *sql, struct arena *arena, const json_t *job)
{
    json_int_t serial = sql_number(job, "serial");
    const json_t *worlds = worlds_of(sql, serial);
    const json_t *each;
    const json_t *incidents = sql_rows(
        sql, "SELECT id, body FROM incidents WHERE job = ?1", "[I]", serial);
    size_t i;

    json_array_foreach (incidents, i, each)
        put_incident(sql, arena, sql_number(each, "id"),
                     json_object_get(each, "body"), worlds);
    put_job(sql, arena, serial, json_object_get(job, "body"), worlds);
}

int digest_catch_up(struct store *store, struct error *err)
{
    size_t count = CATCH_UP_BATCH;
    json_int_t after = 0;

    while (count == CATCH_UP_BATCH) {
        struct arena *arena = arena_create();
        struct sql *sql = sql_begin(store);
        const json_t *jobs =
            sql_rows(sql,
                     "SELECT serial, body FROM jobs WHERE serial > ?1"
                     " AND NOT EXISTS (SELECT 1 FROM job_digests"
                     "  WHERE job = serial) ORDER BY serial LIMIT ?2",
                     "[Ii]", after, CATCH_UP_BATCH);

        count = json_array_size(jobs);
        for (size_t i = 0; i < count; i++)
            catch_up_on(sql, arena, json_array_get(jobs, i));
        after = sql_number(json_array_get(jobs, count - 1), "serial");
        arena_destroy(arena);
        if (!sql_end(sql, NULL, err))
            return -1;
    }
    return 0;
}
