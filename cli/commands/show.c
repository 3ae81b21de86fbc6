/* jobpulse show - the report of one job or earlier run. */
#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "cli/activity.h"
#include "cli/archives.h"
#include "cli/html.h"
#include "cli/inquiry.h"
#include "cli/output.h"
#include "common/base/log.h"
#include "common/report/render.h"

#define MAX_CANDIDATES 5

static void explain_ambiguity(const char *job, const json_t *reports,
                              struct error *err)
{
    error_set(err, "'%.80s' begins more than one id:", job);
    for (size_t i = 0; i < json_array_size(reports); i++)
        error_set(err, "%s %.40s", err->text,
                  i < MAX_CANDIDATES
                      ? archives_job_text(json_array_get(reports, i), "id")
                      : "...");
}

static bool is_last(const char *job)
{
    return strcasecmp(job, "last") == 0;
}

/* The caller owns the report. Returns NULL if job names no single run. Sets
 * *any if it names some. */
static json_t *find_run(const char *job, bool *any, struct error *err)
{
    bool last = is_last(job);
    size_t skipped;
    json_t *reports = archives_load(
        last ? "" : job, last ? 1 : MAX_CANDIDATES + 1, &skipped, err);
    json_t *report = NULL;

    if (!reports)
        return NULL;
    *any = json_array_size(reports) + skipped > 0;
    if (json_array_size(reports) == 1)
        report = json_incref(json_array_get(reports, 0));
    else if (json_array_size(reports) > 1)
        explain_ambiguity(job, reports, err);
    else if (skipped > 0)
        error_set(err, "the record of run '%.80s' cannot be read", job);
    else if (last)
        error_set(err, "there are no runs yet; start one with 'jobpulse run'");
    else
        error_set(err, "there is no run '%.80s'; 'jobpulse history' lists them",
                  job);
    json_decref(reports);
    return report;
}

/* As inquiry_ask(). Null stands for no job. */
static json_t *ask_cluster(const struct inquiry *inquiry, const char *job,
                           int timeout_ms, struct error *err)
{
    struct inquiry own = *inquiry;
    json_t *history, *latest, *report;

    if (!is_last(job))
        return inquiry_ask(inquiry, "show", json_pack("{ss}", "id", job),
                           timeout_ms, err);
    if (own.owner == INQUIRY_UNSET)
        own.owner = geteuid();
    history = inquiry_ask(&own, "history",
                          json_pack("{si sb}", "limit", 1, "brief", true),
                          timeout_ms, err);
    if (!history)
        return NULL;
    latest = json_array_get(json_object_get(history, "reports"), 0);
    report = latest ? inquiry_ask(&own, "show",
                                  json_pack("{ss}", "id",
                                            archives_job_text(latest, "id")),
                                  timeout_ms, err)
                    : json_null();
    json_decref(history);
    return report;
}

/* A whole id wins over the start of one, since a job's number may happen to
 * begin the id of a run. */
static json_t *find(const struct inquiry *inquiry, const char *job,
                    struct error *err)
{
    bool cluster_only =
        inquiry->owner != INQUIRY_UNSET || inquiry->attempt != INQUIRY_UNSET;
    bool any_run = false;
    json_t *run = cluster_only ? NULL : find_run(job, &any_run, err);
    struct error why;
    json_t *report;

    if (run && strcasecmp(archives_job_text(run, "id"), job) == 0)
        return run;
    report = ask_cluster(inquiry, job,
                         run ? INQUIRY_BRIEF_WAIT_MS : INQUIRY_WAIT_MS, &why);
    if (!report && errno == ENOENT && !cluster_only) {
        if (!any_run && !is_last(job))
            error_set(err, "%s. For a job on a cluster: %s", err->text,
                      why.text);
        return run;
    }
    if (json_is_object(report) &&
        !(run && is_last(job) && archives_is_newer(run, report))) {
        json_decref(run);
        return report;
    }
    if (!report && any_run)
        log_warning("not looking among the cluster's jobs: %s", why.text);
    else if (!report)
        *err = why;
    else if (!any_run)
        inquiry_explain_absence(inquiry, job, err);
    json_decref(report);
    return run;
}

static void print_report(const json_t *report, bool full)
{
    struct render_style style = render_style_for(stdout);

    style.full = full;
    render_report(stdout, report, &style);
}

static int save_page(const struct inquiry *inquiry, const json_t *report,
                     struct error *err)
{
    struct arena *arena = arena_create();
    json_t *activity = activity_of(inquiry, report, err);
    int rc;

    if (!activity)
        log_warning("the page lacks the job's activity: %s", err->text);
    rc = output_write_page(inquiry->html_path,
                           html_page(arena, report, activity), err);
    json_decref(activity);
    arena_destroy(arena);
    return rc;
}

/* Saves the page, in place of the text. Takes over report. */
static int finish_with_page(const struct inquiry *inquiry, json_t *report,
                            struct error *err)
{
    int rc = save_page(inquiry, report, err);

    if (rc == 0 && inquiry->json_path)
        rc = output_write(inquiry->json_path, report, err);
    if (rc < 0)
        log_error("%s", err->text);
    json_decref(report);
    return rc < 0 ? STATUS_FAILED : STATUS_OK;
}

static int show_main(int argc, char **argv)
{
    struct inquiry inquiry;
    struct error err;
    json_t *report;
    int status;

    if (!inquiry_read(&inquiry, &command_show, argc, argv, &status))
        return status;
    if (argc - optind != 1 || !*argv[optind])
        return command_misused(&command_show,
                               "name one run or job: an id from 'jobpulse "
                               "history', or 'last'");
    if (inquiry.html_path && inquiry.format != EXPORT_NONE)
        return command_misused(&command_show,
                               "--html and --format exclude each other");
    if (output_is_stdout(inquiry.html_path) &&
        output_is_stdout(inquiry.json_path))
        return command_misused(&command_show,
                               "--html and --json cannot both be printed");
    report = find(&inquiry, argv[optind], &err);
    if (report && inquiry.html_path)
        return finish_with_page(&inquiry, report, &err);
    return inquiry_finish(&inquiry, report, print_report, &err);
}

static const struct option options[] = {
    {"json", required_argument, NULL, 'j'},
    {"html", required_argument, NULL, 'H'},
    {"full", no_argument, NULL, 'f'},
    {"format", required_argument, NULL, 'F'},
    {"attempt", required_argument, NULL, 'a'},
    {"user", required_argument, NULL, 'u'},
    {"config", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_show = {
    .name = "show",
    .summary = "show the report of a job or an earlier run",
    .options = options,
    .choices = (const char *const[]){"format text dot folded", NULL},
    .main = show_main,
    .help =
        "Usage: jobpulse show JOB [OPTION]...\n"
        "\n"
        "Shows one report. JOB is the id of a job on the cluster, running or "
        "not; the\n"
        "id of a 'jobpulse run', or its start; or 'last' for your latest of "
        "either.\n"
        "\n"
        "Options:\n"
        "  --full         show every group, thread and frame\n"
        "  --format NAME  text; or the stacks alone, as dot or folded\n"
        "  --attempt N    of a requeued job, from 0; by default the last\n"
        "  --user USER    whose job, if several users have one with this id\n"
        "  --json FILE    also write the report as JSON; - prints it instead\n"
        "  --html FILE    save it instead as one page for a browser or a "
        "ticket\n"
        "  --config FILE  the services' settings, if not in the usual place\n"
        "\n"
        "Exit status: 0; 1 if there is no such job, or on another "
        "failure; 2 for a\n"
        "wrong option.\n"
        "\n"
        "Examples:\n"
        "  jobpulse show last\n"
        "  jobpulse show 4711 --full\n"
        "  jobpulse show 4711 --html 4711.html\n"
        "  jobpulse show last --format dot | dot -Tsvg >stacks.svg\n"
        "  jobpulse show last --json - | jq '.incidents[].kind'\n",
};
