/* jobpulse history - earlier runs and jobs, and what their incidents share. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/history/sources.h"
#include "cli/history/views.h"
#include "cli/output.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/store/history/filter.h"

/* The options from here on are filters, named as the verbs' arguments are. */
#define FILTER 256

static const struct option options[] = {
    {"node", required_argument, NULL, FILTER},
    {"kind", required_argument, NULL, FILTER + 1},
    {"executable", required_argument, NULL, FILTER + 2},
    {"signature", required_argument, NULL, FILTER + 3},
    {"since", required_argument, NULL, FILTER + 4},
    {"until", required_argument, NULL, FILTER + 5},
    {"by", required_argument, NULL, 'b'},
    {"json", required_argument, NULL, 'j'},
    {"limit", required_argument, NULL, 'l'},
    {"user", required_argument, NULL, 'u'},
    {"config", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static const struct view {
    struct question question;
    void (*print)(const json_t *answer);
} views[] = {
    {{"incidents", history_incidents, 100}, views_incidents},
    {{"signatures", history_signatures, 20}, views_signatures},
    {{"nodes", history_nodes, 20}, views_nodes},
};

struct request {
    json_t *filters;
    const struct view *view; /* NULL for the list of jobs */
};

static bool is_word(const char *typed, const char *plural)
{
    return strlen(typed) + 1 >= strlen(plural) &&
           strncasecmp(typed, plural, strlen(typed)) == 0;
}

static int take_view(struct request *request)
{
    request->view = NULL;
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        if (is_word(optarg, views[i].question.verb))
            request->view = &views[i];
    }
    if (request->view || is_word(optarg, "jobs") || is_word(optarg, "runs"))
        return STATUS_OK;
    return command_misused(
        &command_history,
        "--by: expected job, incident, signature or node, not '%.80s'", optarg);
}

/* Executables are recorded by their real paths. The caller frees the result. */
static char *executable_of(const char *typed)
{
    char *path = strchr(typed, '/') ? realpath(typed, NULL) : NULL;

    if (path)
        return path;
    return xstrdup(strchr("/*", *typed) ? typed : text_basename(typed));
}

static int take_filter(json_t *filters, const char *name)
{
    const char *earlier = field_raw(filters, name);
    char *text;

    if (!optarg[strspn(optarg, " \t")])
        return command_misused(&command_history, "--%s: it is empty", name);
    if (earlier && (text_equal(name, "node") || text_equal(name, "kind")))
        text = xasprintf("%s,%s", earlier, optarg);
    else if (text_equal(name, "executable"))
        text = executable_of(optarg);
    else
        text = xstrdup(optarg);
    /* As recorded names are. */
    json_object_set_new(filters, name, json_string(text_scrub(text)));
    free(text);
    return STATUS_OK;
}

static int take_option(void *owner, int option)
{
    struct request *request = owner;

    if (option == 'b')
        return take_view(request);
    return take_filter(request->filters, options[option - FILTER].name);
}

static void pin_time(json_t *filters, const char *name, int64_t wall_ms)
{
    char text[CLOCK_TEXT_SIZE];

    if (json_object_get(filters, name))
        json_object_set_new(
            filters, name,
            json_string(clock_format(wall_ms < 0 ? 0 : wall_ms, text)));
}

/* Also puts the times in UTC, since the daemon may be in another zone. */
static int check_filters(json_t *filters)
{
    struct filter filter;
    struct error err;
    int status = STATUS_OK;

    if (filter_read(&filter, filters, &err) < 0)
        status = command_misused(&command_history, "--%s", err.text);
    pin_time(filters, "since", filter.since_ms);
    pin_time(filters, "until", filter.until_ms);
    filter_clear(&filter);
    return status;
}

static void print_nothing(const json_t *result, bool full)
{
    (void)result;
    (void)full;
}

static const char *why_no_jobs(const struct inquiry *inquiry,
                               const json_t *filters)
{
    if (json_object_size(filters) > 0)
        return "No run passes these filters.";
    if (inquiry->owner != INQUIRY_UNSET && inquiry->owner != geteuid())
        return "No jobs that you may see.";
    return "No runs yet. Start one with: jobpulse run -- mpirun ./app";
}

static json_t *list_jobs(const struct inquiry *inquiry, const json_t *filters,
                         struct error *err)
{
    struct gathered gathered;

    if (sources_jobs(inquiry, filters, &gathered, err) < 0)
        return NULL;
    if (!output_is_stdout(inquiry->json_path)) {
        if (json_array_size(gathered.items) == 0 && !gathered.partial)
            puts(why_no_jobs(inquiry, filters));
        views_jobs(gathered.items);
    }
    return xcheck(json_pack("{si so}", "format", STORE_REPORT_FORMAT, "reports",
                            gathered.items));
}

static bool says_something(const json_t *answer, const struct view *view)
{
    const json_t *totals = json_object_get(answer, "totals");

    return json_array_size(json_object_get(answer, view->question.verb)) > 0 ||
           field_count(totals, "runs") > 0 ||
           json_is_object(json_object_get(totals, "expired"));
}

static void print_answers(const json_t *answers, const struct view *view)
{
    const json_t *first = json_array_get(answers, 0);
    const json_t *second = json_array_get(answers, 1);

    if (says_something(first, view) && says_something(second, view)) {
        puts("With jobpulse run:\n");
        view->print(first);
        puts("\nOn the cluster:\n");
    }
    view->print(says_something(second, view) ? second : first);
}

static void add_totals(json_t *sum, const json_t *totals)
{
    const char *name;
    json_t *value;

    json_object_foreach (sum, name, value) {
        const json_t *more = json_object_get(totals, name);

        if (json_is_integer(value))
            json_integer_set(value, json_integer_value(value) +
                                        json_integer_value(more));
        else
            json_real_set(value,
                          json_real_value(value) + json_real_value(more));
    }
}

/* One list, whose rows say where they are from. */
static json_t *join_answers(const json_t *answers, const char *list)
{
    json_t *joined = json_array_get(answers, json_array_size(answers) - 1);
    json_t *rows = xcheck(json_array());
    json_t *answer, *row;
    size_t i, j;

    json_array_foreach (answers, i, answer) {
        json_array_foreach (json_object_get(answer, list), j, row) {
            json_object_set(row, "source", json_object_get(answer, "source"));
            json_array_append(rows, row);
        }
        if (field_flag(answer, "more"))
            json_object_set(joined, "more", json_true());
        if (answer != joined)
            add_totals(json_object_get(joined, "totals"),
                       json_object_get(answer, "totals"));
    }
    json_object_set_new(joined, list, rows);
    json_object_set(joined, "next", json_null());
    json_object_del(joined, "source");
    return json_incref(joined);
}

static json_t *list_view(const struct inquiry *inquiry,
                         const struct request *request, struct error *err)
{
    const struct question *question = &request->view->question;
    struct gathered gathered;
    json_t *result;

    if (sources_ask(inquiry, request->filters, question, &gathered, err) < 0)
        return NULL;
    if (!output_is_stdout(inquiry->json_path))
        print_answers(gathered.items, request->view);
    result = join_answers(gathered.items, question->verb);
    json_decref(gathered.items);
    return result;
}

static int serve(struct request *request, int argc, char **argv)
{
    struct inquiry inquiry;
    struct error err;
    int status;

    if (!inquiry_read_and(&inquiry, &command_history, argc, argv, take_option,
                          request, &status))
        return status;
    if (optind < argc)
        return command_misused(&command_history,
                               "unexpected argument '%.80s'; for one run, use "
                               "'jobpulse show', and for groups, --by",
                               argv[optind]);
    if (check_filters(request->filters) != STATUS_OK)
        return STATUS_USAGE;
    return inquiry_finish(&inquiry,
                          request->view
                              ? list_view(&inquiry, request, &err)
                              : list_jobs(&inquiry, request->filters, &err),
                          print_nothing, &err);
}

static int history_main(int argc, char **argv)
{
    struct request request = {xcheck(json_object()), NULL};
    int status = serve(&request, argc, argv);

    json_decref(request.filters);
    return status;
}

const struct command command_history = {
    .name = "history",
    .summary = "list earlier runs and jobs, and what keeps going wrong",
    .options = options,
    .choices = (const char *const[]){"by job incident signature node", NULL},
    .main = history_main,
    .help =
        "Usage: jobpulse history [OPTION]...\n"
        "\n"
        "Lists your runs, newest first. On a node that runs jobpulse-agent it "
        "adds\n"
        "your latest 100 jobs on the cluster, or everyone's for an admin.\n"
        "\n"
        "Options:\n"
        "  --by WHAT          job, the default; incident; signature, for what "
        "recurs;\n"
        "                     or node, for those implicated more than their "
        "share\n"
        "  --user USER        only the jobs of this name or uid\n"
        "  --node NODES       only those on any of these, such as n17 or "
        "'n[1-8]'\n"
        "  --executable NAME  only those of this program, path or pattern\n"
        "  --kind KINDS       only such incidents, as in deadlock,io_stall\n"
        "  --signature HEX    only incidents whose signature begins so\n"
        "  --since WHEN       from 2026-03-01, 14:30, yesterday, 3d or the "
        "like\n"
        "  --until WHEN       up to then; a day counts to its end\n"
        "  --limit N          list the first N\n"
        "  --json FILE        also write the list as JSON; - prints it "
        "instead\n"
        "  --config FILE      the services' settings, if not in the usual "
        "place\n"
        "\n"
        "Exit status: 0; 1 on a failure; 2 for a wrong option.\n"
        "\n"
        "Examples:\n"
        "  jobpulse history --limit 10\n"
        "  jobpulse history --by signature --executable app --since 30d\n"
        "  jobpulse history --by node --kind io_stall,node_lost\n"
        "  jobpulse history --by incident --node n17 --since yesterday\n"
        "  jobpulse history --json - | jq -r '.reports[].job.id'\n",
};
