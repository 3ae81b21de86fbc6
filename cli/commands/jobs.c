/* jobpulse jobs - the cluster's running jobs, worst first. */
#include <unistd.h>

#include "cli/inquiry.h"
#include "cli/table.h"
#include "common/report/field.h"
#include "common/report/lineup.h"
#include "common/report/phrase.h"
#include "common/report/render.h"

static const struct table_column columns[LINEUP_CELLS] = {
    {"JOB", TABLE_LEFT},  {"USER", TABLE_LEFT},  {"RANKS", TABLE_RIGHT},
    {"AGE", TABLE_RIGHT}, {"STATE", TABLE_LEFT}, {"NODES", TABLE_LEFT},
};

/* entry is a row already, unless JSON was asked for or the daemon is older. */
static void add_job(struct arena *arena, struct table *table,
                    const json_t *entry)
{
    const char *cells[LINEUP_CELLS];

    lineup_split(
        arena,
        json_is_string(entry)
            ? json_string_value(entry)
            : lineup_row(arena,
                         lineup_read(arena, json_object_get(entry, "job")),
                         json_object_get(entry, "status")),
        cells);
    table_add_row(table, cells);
}

static void print_jobs(const json_t *list, bool full)
{
    struct arena *arena = arena_create();
    struct table *table = table_create(arena, columns, COUNT_OF(columns));
    const json_t *jobs = json_object_get(list, "jobs");

    (void)full;
    for (size_t i = 0; i < json_array_size(jobs); i++)
        add_job(arena, table, json_array_get(jobs, i));
    if (json_array_size(jobs) == 0)
        puts("No running jobs.");
    else
        table_print(table, stdout,
                    isatty(STDOUT_FILENO) ? render_style_for(stdout).columns
                                          : 0);
    if (field_count(list, "omitted") > 0)
        printf("... and %s, none worse; --user narrows the list\n",
               phrase_count(arena, field_count(list, "omitted"), "more job"));
    arena_destroy(arena);
}

static int jobs_main(int argc, char **argv)
{
    struct inquiry inquiry;
    struct error err;
    int status;

    if (!inquiry_read(&inquiry, &command_jobs, argc, argv, &status))
        return status;
    if (optind < argc)
        return command_misused(&command_jobs,
                               "unexpected argument '%.80s'; for one job, use "
                               "'jobpulse show'",
                               argv[optind]);
    return inquiry_finish(
        &inquiry,
        inquiry_ask(&inquiry, "jobs",
                    json_pack("{sb}", "brief", !inquiry.json_path),
                    INQUIRY_WAIT_MS, &err),
        print_jobs, &err);
}

static const struct option options[] = {
    {"user", required_argument, NULL, 'u'},
    {"json", required_argument, NULL, 'j'},
    {"config", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_jobs = {
    .name = "jobs",
    .summary = "list the cluster's running jobs, worst first",
    .options = options,
    .main = jobs_main,
    .help = "Usage: jobpulse jobs [OPTION]...\n"
            "\n"
            "Lists your running jobs on the cluster, worst first. Admins see "
            "everyone's.\n"
            "It works on any node that runs jobpulse-agent.\n"
            "\n"
            "Options:\n"
            "  --user USER    list only the jobs of this name or uid\n"
            "  --json FILE    also write the list as JSON; - prints it "
            "instead\n"
            "  --config FILE  the services' settings, if not in the usual "
            "place\n"
            "\n"
            "Exit status: 0; 1 if the agent or the daemon does not answer; 2 "
            "for a wrong\n"
            "option.\n"
            "\n"
            "Examples:\n"
            "  jobpulse jobs\n"
            "  jobpulse jobs --json - | jq '.jobs[].status.state'\n",
};
