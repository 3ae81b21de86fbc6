/* jobpulse show - the report of one earlier run. */
#include <stdint.h>
#include <strings.h>

#include "cli/archives.h"
#include "cli/command.h"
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

/* The caller owns the report. Returns NULL if job names no single run. */
static json_t *find_run(const char *job, struct error *err)
{
    bool last = strcasecmp(job, "last") == 0;
    size_t skipped;
    json_t *reports = archives_load(
        last ? "" : job, last ? 1 : MAX_CANDIDATES + 1, &skipped, err);
    json_t *report = NULL;

    if (!reports)
        return NULL;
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

static int show(const char *job, const char *json_path, bool full)
{
    struct render_style style = render_style_for(stdout);
    struct error err;
    json_t *report = find_run(job, &err);
    int rc = report ? 0 : -1;

    style.full = full;
    if (report && !output_is_stdout(json_path))
        render_report(stdout, report, &style);
    if (report && json_path)
        rc = output_write(json_path, report, &err);
    if (rc < 0)
        log_error("%s", err.text);
    json_decref(report);
    return rc < 0 ? STATUS_FAILED : STATUS_OK;
}

static int show_main(int argc, char **argv)
{
    const char *json_path = NULL;
    bool full = false;
    int option;

    while ((option = command_next_option(&command_show, argc, argv,
                                         OPTIONS_ANYWHERE)) != -1) {
        if (option == 'j')
            json_path = optarg;
        else if (option == 'f')
            full = true;
        else
            return command_stop_at(&command_show, option);
    }
    if (argc - optind != 1 || !*argv[optind])
        return command_misused(&command_show, "name one run: an id from "
                                              "'jobpulse history', or 'last'");
    return show(argv[optind], json_path, full);
}

static const struct option options[] = {
    {"json", required_argument, NULL, 'j'},
    {"full", no_argument, NULL, 'f'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_show = {
    .name = "show",
    .summary = "show the report of an earlier run",
    .options = options,
    .main = show_main,
    .help = "Usage: jobpulse show JOB [OPTION]...\n"
            "\n"
            "Shows the report of one run. JOB is an id, the start of one, or "
            "'last'.\n"
            "\n"
            "Options:\n"
            "  --full       show every group, thread and frame\n"
            "  --json FILE  also write the report as JSON; - prints it "
            "instead\n"
            "\n"
            "Exit status: 0; 1 if there is no such run, or on another "
            "failure; 2 for a\n"
            "wrong option.\n"
            "\n"
            "Examples:\n"
            "  jobpulse show last\n"
            "  jobpulse show 3fa9 --full\n"
            "  jobpulse show last --json - | jq '.incidents[].kind'\n",
};
