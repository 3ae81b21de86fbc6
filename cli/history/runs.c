/* The table of runs and jobs. */
#include <sys/param.h>
#include <unistd.h>

#include "cli/archives.h"
#include "cli/history/views.h"
#include "cli/table.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/report/phrase.h"

static const struct table_column columns[] = {
    {"JOB", TABLE_LEFT},     {"STARTED", TABLE_LEFT}, {"DURATION", TABLE_RIGHT},
    {"RANKS", TABLE_RIGHT},  {"OUTCOME", TABLE_LEFT}, {"INCIDENTS", TABLE_LEFT},
    {"COMMAND", TABLE_LEFT},
};

static const char *duration_cell(struct arena *arena, const json_t *report)
{
    int64_t started_ms = clock_parse(archives_job_text(report, "started"));
    int64_t ended_ms = clock_parse(archives_job_text(report, "ended"));

    if (started_ms < 0 || ended_ms < started_ms)
        return FIELD_NONE;
    return phrase_duration(arena, (double)(ended_ms - started_ms) / 1000);
}

/* Of the largest world. */
static const char *ranks_cell(struct arena *arena, const json_t *report)
{
    long long most = 0;
    const json_t *world;
    size_t i;

    json_array_foreach (json_object_get(report, "worlds"), i, world)
        most = MAX(most, json_integer_value(json_object_get(world, "size")));
    return most > 0 ? arena_printf(arena, "%lld", most) : FIELD_NONE;
}

static const char *outcome_cell(struct arena *arena, const json_t *report)
{
    const json_t *code =
        json_object_get(json_object_get(report, "job"), "exit_code");
    const char *signal = archives_job_text(report, "signal");

    if (json_is_integer(code))
        return arena_printf(arena, "exit %lld", json_integer_value(code));
    if (*signal)
        return signal;
    return *archives_job_text(report, "ended") ? "ended" : "no end seen";
}

static const char *kind_at(const json_t *incidents, size_t index)
{
    return json_string_value(
        json_object_get(json_array_get(incidents, index), "kind"));
}

/* Each kind once, in the order in which they first came. */
static const char *incidents_cell(struct arena *arena, const json_t *report)
{
    const json_t *incidents = json_object_get(report, "incidents");
    const char *cell = NULL;

    for (size_t i = 0; i < json_array_size(incidents); i++) {
        const char *kind = kind_at(incidents, i);
        size_t first = 0;

        while (!text_equal(kind_at(incidents, first), kind))
            first++;
        if (kind && first == i)
            cell = cell ? arena_printf(arena, "%s,%s", cell, kind) : kind;
    }
    return cell ? cell : FIELD_NONE;
}

static bool has_others_jobs(const json_t *reports)
{
    const json_t *report;
    size_t i;

    json_array_foreach (reports, i, report) {
        if (field_count(json_object_get(report, "job"), "uid") != geteuid())
            return true;
    }
    return false;
}

void views_jobs(const json_t *reports)
{
    struct arena *arena = arena_create();
    struct table *table = table_create(arena, columns, COUNT_OF(columns));
    bool with_user = has_others_jobs(reports);
    const json_t *report;
    size_t i;

    json_array_foreach (reports, i, report) {
        const char *command = archives_job_text(report, "command");
        const char *cells[COUNT_OF(columns)] = {
            views_job(arena, archives_job_text(report, "id"),
                      json_object_get(report, "job"), with_user),
            field_minute(arena, json_object_get(report, "job"), "started"),
            duration_cell(arena, report),
            ranks_cell(arena, report),
            outcome_cell(arena, report),
            incidents_cell(arena, report),
            *command ? command : archives_job_text(report, "name"),
        };

        table_add_row(table, cells);
    }
    if (json_array_size(reports) > 0)
        table_print(table, stdout, views_width());
    arena_destroy(arena);
}
