/* jobpulse history - earlier runs and jobs, newest first. */
#include <errno.h>
#include <stdint.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "cli/archives.h"
#include "cli/inquiry.h"
#include "cli/output.h"
#include "cli/table.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/report/phrase.h"
#include "common/report/render.h"
#include "common/store/store.h"

#define NONE "-"
#define CLUSTER_JOBS 100 /* without --limit */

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
    return cell ? cell : NONE;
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

/* With its attempt, or owner, where that tells it from others. */
static const char *job_cell(struct arena *arena, const json_t *report,
                            bool with_user)
{
    const json_t *job = json_object_get(report, "job");
    const char *cell = archives_job_text(report, "id");
    const char *user = archives_job_text(report, "user");

    if (field_count(job, "attempt") > 0)
        cell = arena_printf(arena, "%s #%u", cell, field_count(job, "attempt"));
    if (with_user && !*user)
        user = arena_printf(arena, "%u", field_count(job, "uid"));
    return with_user ? arena_printf(arena, "%s (%s)", cell, user) : cell;
}

static void print_runs(const json_t *list, bool full)
{
    const json_t *reports = json_object_get(list, "reports");
    struct arena *arena = arena_create();
    struct table *table = table_create(arena, columns, COUNT_OF(columns));
    bool with_user = has_others_jobs(reports);
    const json_t *report;
    size_t i;

    (void)full;
    tzset();
    json_array_foreach (reports, i, report) {
        const char *command = archives_job_text(report, "command");
        const char *cells[COUNT_OF(columns)] = {
            job_cell(arena, report, with_user),
            start_cell(arena, report),
            duration_cell(arena, report),
            ranks_cell(arena, report),
            outcome_cell(arena, report),
            incidents_cell(arena, report),
            *command ? command : archives_job_text(report, "name"),
        };

        table_add_row(table, cells);
    }
    if (json_array_size(reports) > 0)
        table_print(table, stdout,
                    isatty(STDOUT_FILENO) ? render_style_for(stdout).columns
                                          : 0);
    arena_destroy(arena);
}

/* Returns -1 if there is a cluster that cannot be asked, with errno ENOENT if
 * there is none. */
static int add_cluster_jobs(json_t *reports, const struct inquiry *inquiry,
                            size_t limit, struct error *err)
{
    json_int_t wanted = inquiry->limit == INQUIRY_UNSET
                            ? CLUSTER_JOBS
                            : MIN(inquiry->limit, INT32_MAX);
    json_t *answer = inquiry_ask(
        inquiry, "history",
        json_pack("{sI sb}", "limit", wanted, "brief", !inquiry->json_path),
        INQUIRY_BRIEF_WAIT_MS, err);
    const json_t *found = json_object_get(answer, "reports");
    json_t *report;
    size_t i;

    if (!answer)
        return -1;
    json_array_foreach (found, i, report)
        archives_keep_newest(reports, json_incref(report), limit);
    if (field_flag(answer, "more") && json_array_size(found) < limit)
        log_warning("listing only the cluster's latest %zu jobs%s",
                    json_array_size(found),
                    (json_int_t)json_array_size(found) == wanted
                        ? "; --limit lists more"
                        : "");
    json_decref(answer);
    return 0;
}

static int list_runs(const struct inquiry *inquiry)
{
    size_t limit =
        inquiry->limit == INQUIRY_UNSET ? SIZE_MAX : (size_t)inquiry->limit;
    bool own = inquiry->owner == INQUIRY_UNSET || inquiry->owner == geteuid();
    size_t skipped = 0;
    struct error err;
    json_t *reports =
        own ? archives_load("", limit, &skipped, &err) : xcheck(json_array());
    bool complete =
        reports && (add_cluster_jobs(reports, inquiry, limit, &err) == 0 ||
                    (own && errno == ENOENT));

    if (!reports || (!own && !complete)) {
        json_decref(reports);
        return inquiry_finish(inquiry, NULL, print_runs, &err);
    }
    if (!complete)
        log_warning("leaving out the cluster's jobs: %s", err.text);
    if (complete && json_array_size(reports) + skipped == 0 &&
        !output_is_stdout(inquiry->json_path))
        puts(own ? "No runs yet. Start one with: jobpulse run -- mpirun ./app"
                 : "No jobs that you may see.");
    return inquiry_finish(
        inquiry,
        xcheck(json_pack("{si so}", "format", STORE_REPORT_FORMAT, "reports",
                         reports)),
        print_runs, &err);
}

static int history_main(int argc, char **argv)
{
    struct inquiry inquiry;
    int status;

    if (!inquiry_read(&inquiry, &command_history, argc, argv, &status))
        return status;
    if (optind < argc)
        return command_misused(&command_history,
                               "unexpected argument '%.80s'; for one run, use "
                               "'jobpulse show'",
                               argv[optind]);
    return list_runs(&inquiry);
}

static const struct option options[] = {
    {"json", required_argument, NULL, 'j'},
    {"limit", required_argument, NULL, 'l'},
    {"user", required_argument, NULL, 'u'},
    {"config", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_history = {
    .name = "history",
    .summary = "list earlier runs and jobs",
    .options = options,
    .main = history_main,
    .help =
        "Usage: jobpulse history [OPTION]...\n"
        "\n"
        "Lists your runs, newest first. On a node that runs jobpulse-agent it "
        "adds\n"
        "your latest 100 jobs on the cluster, or everyone's for an admin.\n"
        "\n"
        "Options:\n"
        "  --limit N      list the newest N\n"
        "  --user USER    list only those of this name or uid\n"
        "  --json FILE    also write their reports as JSON; - prints them "
        "instead\n"
        "  --config FILE  the services' settings, if not in the usual place\n"
        "\n"
        "Exit status: 0; 1 on a failure; 2 for a wrong option.\n"
        "\n"
        "Examples:\n"
        "  jobpulse history --limit 10\n"
        "  jobpulse history --json - | jq -r '.reports[].job.id'\n",
};
