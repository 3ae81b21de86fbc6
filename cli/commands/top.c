/* jobpulse top - a live view of the cluster's jobs, and of one job's ranks. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/caller.h"
#include "cli/inquiry.h"
#include "cli/output.h"
#include "cli/top/detail.h"
#include "cli/top/joblist.h"
#include "cli/top/live.h"
#include "cli/top/screen.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/report/field.h"

/* A frame that is printed is as tall as it needs to be. */
#define PRINTED_ROWS 80

static void print_frame(const json_t *answer)
{
    struct render_style style = render_style_for(stdout);
    struct page page = page_start(arena_create(), &style);

    if (json_object_get(answer, "report"))
        detail_draw(&page, (struct extent){style.columns, PRINTED_ROWS}, answer,
                    0);
    else
        joblist_draw(&page, isatty(STDOUT_FILENO) ? style.columns : INT32_MAX,
                     answer, &(struct joblist_window){0, SIZE_MAX, SIZE_MAX});
    page_write(&page, stdout);
    arena_destroy(page.arena);
}

/* Sets *hopeless if asking again would not help. */
static json_t *ask(const struct inquiry *inquiry, const struct config *config,
                   const json_t *question, int timeout_ms, bool *hopeless,
                   struct error *err)
{
    json_t *answer = feed_ask(config, question, timeout_ms, err);

    *hopeless = answer ? json_is_null(answer) : errno == ENOENT;
    if (!*hopeless)
        return answer;
    if (answer)
        inquiry_explain_absence(inquiry, field_raw(question, "id"), err);
    else
        error_set(err,
                  "%s. top shows a cluster's jobs, through its services. "
                  "Without them, 'jobpulse run -- COMMAND' watches one job, "
                  "and 'jobpulse history' and 'jobpulse show last' tell of "
                  "earlier runs",
                  err->text);
    return NULL;
}

static int print_once(const struct inquiry *inquiry,
                      const struct config *config, const json_t *question,
                      struct error *err)
{
    bool hopeless;
    json_t *answer =
        ask(inquiry, config, question, INQUIRY_WAIT_MS, &hopeless, err);
    const json_t *activity = json_object_get(answer, "activity");
    int rc = answer ? 0 : -1;

    if (answer && !output_is_stdout(inquiry->json_path))
        print_frame(answer);
    if (answer && inquiry->json_path)
        rc =
            output_write(inquiry->json_path, activity ? activity : answer, err);
    json_decref(answer);
    return rc;
}

/* Takes over config. */
static int watch(const struct inquiry *inquiry, struct config *config,
                 const json_t *question, struct error *err)
{
    struct render_style style = render_style_for(stdout);
    json_t *list_question;
    struct feed *feed;
    bool hopeless;
    int rc;

    json_decref(
        ask(inquiry, config, question, INQUIRY_BRIEF_WAIT_MS, &hopeless, err));
    if (hopeless) {
        config_destroy(config);
        return -1;
    }
    if (screen_open(&style, err) < 0) {
        log_warning("%s; here is one frame", err->text);
        rc = print_once(inquiry, config, question, err);
        config_destroy(config);
        return rc;
    }
    signal(SIGPIPE, SIG_IGN);
    list_question =
        xcheck(json_pack("{sO*}", "owner", json_object_get(question, "owner")));
    feed = feed_create(config, question, err);
    rc = feed ? 0 : -1;
    if (feed) {
        live_run(feed, question, list_question, &style);
        feed_destroy(feed);
    }
    json_decref(list_question);
    screen_close();
    return rc;
}

/* NULL if id is not valid UTF-8. */
static json_t *question_for(const struct inquiry *inquiry, const char *id)
{
    json_t *question = id ? json_pack("{ss}", "id", id) : xcheck(json_object());

    if (question && inquiry->owner != INQUIRY_UNSET)
        json_object_set_new(question, "owner", json_integer(inquiry->owner));
    if (question && inquiry->attempt != INQUIRY_UNSET)
        json_object_set_new(question, "attempt",
                            json_integer(inquiry->attempt));
    return question;
}

static int take_once(void *once, int option)
{
    (void)option;
    *(bool *)once = true;
    return STATUS_OK;
}

static bool can_be_live(void)
{
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
           !text_equal(getenv("TERM"), "dumb");
}

static int top_main(int argc, char **argv)
{
    struct inquiry inquiry;
    struct config *config;
    json_t *question;
    bool once = false;
    struct error err;
    int status;

    if (!inquiry_read_and(&inquiry, &command_top, argc, argv, take_once, &once,
                          &status))
        return status;
    if (argc - optind > 1 || (optind < argc && !*argv[optind]))
        return command_misused(&command_top, "name one job, or none");
    if (optind == argc && inquiry.attempt != INQUIRY_UNSET)
        return command_misused(&command_top, "--attempt needs a job");
    question = question_for(&inquiry, argv[optind]);
    if (!question)
        return command_misused(&command_top, "the job's id is not valid UTF-8");
    config = caller_config(inquiry.config_path, &err);
    if (!config) {
        status = -1;
    } else if (once || inquiry.json_path || !can_be_live()) {
        status = print_once(&inquiry, config, question, &err);
        config_destroy(config);
    } else {
        status = watch(&inquiry, config, question, &err);
    }
    json_decref(question);
    if (status < 0)
        log_error("%s", err.text);
    return status < 0 ? STATUS_FAILED : STATUS_OK;
}

static const struct option options[] = {
    {"once", no_argument, NULL, '1'},
    {"json", required_argument, NULL, 'j'},
    {"user", required_argument, NULL, 'u'},
    {"attempt", required_argument, NULL, 'a'},
    {"config", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_top = {
    .name = "top",
    .summary = "watch the cluster's jobs, or one job's ranks, live",
    .options = options,
    .main = top_main,
    .help =
        "Usage: jobpulse top [JOB] [OPTION]...\n"
        "\n"
        "Shows your running jobs, worst first, and keeps the list fresh. "
        "Admins see\n"
        "everyone's. Enter, or JOB, shows one job: its ranks now and lately, "
        "its\n"
        "progress, I/O and network traffic, and its open incident. Press ? for "
        "the keys\n"
        "and q to quit. Without a terminal it prints one frame.\n"
        "\n"
        "Options:\n"
        "  --once         print one frame and exit\n"
        "  --json FILE    also write the list, or the job's activity, as JSON, "
        "and exit;\n"
        "                 - prints it instead\n"
        "  --user USER    show only the jobs of this name or uid\n"
        "  --attempt N    of a requeued job, from 0; by default the last\n"
        "  --config FILE  the services' settings, if not in the usual place\n"
        "\n"
        "Exit status: 0; 1 if no agent runs here, there is no such job, or one "
        "frame\n"
        "cannot be had; 2 for a wrong option.\n"
        "\n"
        "Examples:\n"
        "  jobpulse top\n"
        "  jobpulse top 4711 --once\n"
        "  jobpulse top 4711 --json - | jq '.worlds[].now'\n",
};
