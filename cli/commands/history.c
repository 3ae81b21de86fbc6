/* jobpulse history - earlier runs, newest first. */
#include <stdint.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "cli/archives.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/table.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/report/phrase.h"
#include "common/report/render.h"
#include "common/store/store.h"

#define NONE "-"

static const struct table_column columns[] = {
    {"JOB", TABLE_LEFT},     {"STARTED", TABLE_LEFT}, {"DURATION", TABLE_RIGHT},
    {"RANKS", TABLE_RIGHT},  {"OUTCOME", TABLE_LEFT}, {"INCIDENTS", TABLE_LEFT},
    {"COMMAND", TABLE_LEFT},
};

static const char *start_cell(struct arena *arena, const json_t *report)
{
    int64_t started_ms = clock_parse(archives_job_text(report, "started"));
    time_t seconds = started_ms / 1000;
    char text[CLOCK_TEXT_SIZE];
    struct tm local;

    if (started_ms < 0 || !localtime_r(&seconds, &local) ||
        strftime(text, sizeof(text), "%Y-%m-%d %H:%M", &local) == 0)
        return NONE;
    return arena_strdup(arena, text);
}

static const char *duration_cell(struct arena *arena, const json_t *report)
{
    int64_t started_ms = clock_parse(archives_job_text(report, "started"));
    int64_t ended_ms = clock_parse(archives_job_text(report, "ended"));

    if (started_ms < 0 || ended_ms < started_ms)
        return NONE;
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
    return most > 0 ? arena_printf(arena, "%lld", most) : NONE;
}

static const char *outcome_cell(struct arena *arena, const json_t *report)
{
    const json_t *code =
        json_object_get(json_object_get(report, "job"), "exit_code");
    const char *signal = archives_job_text(report, "signal");

    if (json_is_integer(code))
        return arena_printf(arena, "exit %lld", json_integer_value(code));
    return *signal ? signal : "no end seen";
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
    return cell ? cell : NONE;
}

static void print_runs(const json_t *reports)
{
    struct arena *arena = arena_create();
    struct table *table = table_create(arena, columns, COUNT_OF(columns));
    const json_t *report;
    size_t i;

    tzset();
    json_array_foreach (reports, i, report) {
        const char *cells[COUNT_OF(columns)] = {
            archives_job_text(report, "id"),      start_cell(arena, report),
            duration_cell(arena, report),         ranks_cell(arena, report),
            outcome_cell(arena, report),          incidents_cell(arena, report),
            archives_job_text(report, "command"),
        };

        table_add_row(table, cells);
    }
    table_print(table, stdout,
                isatty(STDOUT_FILENO) ? render_style_for(stdout).columns : 0);
    arena_destroy(arena);
}

static int write_runs(const char *path, json_t *reports, struct error *err)
{
    json_t *list = xcheck(json_pack("{si sO}", "format", STORE_REPORT_FORMAT,
                                    "reports", reports));
    int rc = output_write(path, list, err);

    json_decref(list);
    return rc;
}

static int list_runs(size_t limit, const char *json_path)
{
    struct error err;
    size_t skipped;
    json_t *reports = archives_load("", limit, &skipped, &err);
    int rc = reports ? 0 : -1;

    if (reports && !output_is_stdout(json_path)) {
        if (json_array_size(reports) > 0)
            print_runs(reports);
        else if (skipped == 0)
            puts("No runs yet. Start one with: jobpulse run -- mpirun ./app");
    }
    if (reports && json_path)
        rc = write_runs(json_path, reports, &err);
    if (rc < 0)
        log_error("%s", err.text);
    json_decref(reports);
    return rc < 0 ? STATUS_FAILED : STATUS_OK;
}

static int history_main(int argc, char **argv)
{
    const char *json_path = NULL;
    uint64_t limit = SIZE_MAX;
    int option;

    while ((option = command_next_option(&command_history, argc, argv,
                                         OPTIONS_ANYWHERE)) != -1) {
        if (option == 'j')
            json_path = optarg;
        else if (option != 'l')
            return command_stop_at(&command_history, option);
        else if (!text_to_number(optarg, SIZE_MAX, &limit) || limit == 0)
            return command_misused(
                &command_history,
                "--limit: expected a whole number from 1, not '%.80s'", optarg);
    }
    if (optind < argc)
        return command_misused(&command_history,
                               "unexpected argument '%.80s'; for one run, use "
                               "'jobpulse show'",
                               argv[optind]);
    return list_runs(limit, json_path);
}

static const struct option options[] = {
    {"json", required_argument, NULL, 'j'},
    {"limit", required_argument, NULL, 'l'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_history = {
    .name = "history",
    .summary = "list earlier runs",
    .options = options,
    .main = history_main,
    .help = "Usage: jobpulse history [OPTION]...\n"
            "\n"
            "Lists your runs, newest first.\n"
            "\n"
            "Options:\n"
            "  --limit N    list only the newest N\n"
            "  --json FILE  also write their reports as JSON; - prints them "
            "instead\n"
            "\n"
            "Exit status: 0; 1 on a failure; 2 for a wrong option.\n"
            "\n"
            "Examples:\n"
            "  jobpulse history --limit 10\n"
            "  jobpulse history --json - | jq -r '.reports[].job.id'\n",
};
