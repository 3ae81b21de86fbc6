/* jobpulse run - runs a command and watches it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/paths.h"
#include "cli/run/preload.h"
#include "cli/run/process/signals.h"
#include "cli/run/supervisor.h"
#include "common/config/value.h"

/* What shells add to a signal's number to make an exit status. */
#define SIGNAL_STATUS_BASE 128
#define PROCEED (-1)

struct arguments {
    struct run_request request;
    enum preload_mode probe;
    const char *config_path;
    char **overrides;
    size_t override_count;
    unsigned webhook_count;
};

/* Other users can read our arguments, and a URL may hold a secret. */
static void conceal(char *text)
{
    memset(text, 'x', strlen(text));
}

static void take_setting(struct arguments *arguments, char *setting)
{
    arguments->overrides[arguments->override_count++] = xstrdup(setting);
    if (strcasestr(setting, KEY_WEBHOOKS) && strchr(setting, '='))
        conceal(strchr(setting, '=') + 1);
}

static int take_webhook(struct arguments *arguments, char *url)
{
    unsigned number = ++arguments->webhook_count;
    char name[16] = "run";
    struct error expected;

    if (value_check_url(url, &expected) < 0)
        return command_misused(&command_run, "--webhook: expected %s",
                               expected.text);
    if (number > 1)
        snprintf(name, sizeof(name), "run%u", number);
    arguments->overrides[arguments->override_count++] =
        xasprintf(KEY_WEBHOOKS "%s.format=json", name);
    arguments->overrides[arguments->override_count++] =
        xasprintf(KEY_WEBHOOKS "%s.url=%s", name, url);
    conceal(url);
    return PROCEED;
}

/* Returns PROCEED or the exit status, as does read_arguments(). */
static int take_option(struct arguments *arguments, int option)
{
    switch (option) {
    case 'j':
        arguments->request.json_path = optarg;
        return PROCEED;
    case 'c':
        arguments->config_path = optarg;
        return PROCEED;
    case 's':
        take_setting(arguments, optarg);
        return PROCEED;
    case 'w':
        return take_webhook(arguments, optarg);
    case 'p':
        if (preload_parse(optarg, &arguments->probe))
            return PROCEED;
        return command_misused(&command_run,
                               "--probe: expected on, auto or off, not '%.80s'",
                               optarg);
    case 'o':
        if (policy_parse(optarg, &arguments->request.on_hang))
            return PROCEED;
        return command_misused(&command_run,
                               "--on-hang: expected report, kill or "
                               "kill-suspected, not '%.80s'",
                               optarg);
    default:
        return command_stop_at(&command_run, option);
    }
}

static int read_arguments(struct arguments *arguments, int argc, char **argv)
{
    int option;

    while ((option = command_next_option(&command_run, argc, argv,
                                         OPTIONS_FIRST)) != -1) {
        int status = take_option(arguments, option);

        if (status != PROCEED)
            return status;
    }
    if (optind == argc)
        return command_misused(&command_run, "no command to run, as in "
                                             "'jobpulse run -- mpirun ./app'");
    arguments->request.argv = argv + optind;
    return PROCEED;
}

/* Returns a wait status, as does configure_and_run(). */
static int equip_and_run(struct arguments *arguments)
{
    struct exports exports = {.arena = arena_create()};
    int status = W_EXITCODE(STATUS_USAGE, 0);
    struct error err;
    int rc = preload_export(arguments->probe, &exports, &err);

    if (rc < 0 && arguments->probe == PRELOAD_ON) {
        log_error("--probe on: %s", err.text);
    } else {
        if (rc < 0)
            log_info("going on without the probe: %s", err.text);
        arguments->request.exports = &exports;
        status = supervisor_run(&arguments->request);
        arguments->request.exports = NULL;
    }
    arena_destroy(exports.arena);
    return status;
}

static int configure_and_run(struct arguments *arguments)
{
    struct run_request *request = &arguments->request;
    char *path = paths_config(arguments->config_path);
    struct error err;
    struct config *config = config_load(path, arguments->overrides,
                                        arguments->override_count, &err);
    int status = W_EXITCODE(STATUS_USAGE, 0);

    if (!config ||
        (request->json_path && output_check(request->json_path, &err) < 0)) {
        log_error("%s", err.text);
    } else {
        log_init("jobpulse", config->log_level);
        request->config = config;
        status = equip_and_run(arguments);
    }
    config_destroy(config);
    free(path);
    return status;
}

static int end_as(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    signals_die_of(WTERMSIG(wait_status));
    return SIGNAL_STATUS_BASE + WTERMSIG(wait_status);
}

static int run_main(int argc, char **argv)
{
    struct arguments arguments = {.overrides =
                                      xcalloc(argc, 2 * sizeof(char *))};
    int status = read_arguments(&arguments, argc, argv);

    if (status == PROCEED)
        status = end_as(configure_and_run(&arguments));
    while (arguments.override_count > 0)
        free(arguments.overrides[--arguments.override_count]);
    free(arguments.overrides);
    return status;
}

static const struct option options[] = {
    {"json", required_argument, NULL, 'j'},
    {"on-hang", required_argument, NULL, 'o'},
    {"probe", required_argument, NULL, 'p'},
    {"webhook", required_argument, NULL, 'w'},
    {"config", required_argument, NULL, 'c'},
    {"set", required_argument, NULL, 's'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_run = {
    .name = "run",
    .summary = "run a command, and report if it hangs or crashes",
    .options = options,
    .choices = (const char *const[]){"on-hang report kill kill-suspected",
                                     "probe auto on off", NULL},
    .main = run_main,
    .help =
        "Usage: jobpulse run [OPTION]... [--] COMMAND [ARGUMENT]...\n"
        "\n"
        "Runs COMMAND and watches its ranks: on this node, or on all nodes of "
        "the Slurm\n"
        "allocation that it is in. Input, output, signals and the exit status "
        "pass\n"
        "through. Reports go to standard error.\n"
        "\n"
        "Options:\n"
        "  --json FILE       write the report at the end; - is standard "
        "output\n"
        "  --on-hang ACTION  report (the default); kill, to end a confirmed "
        "hang;\n"
        "                    kill-suspected, to end a suspected one too\n"
        "  --probe MODE      load the probe into the ranks: on, off, or auto "
        "(the\n"
        "                    default), only where the kernel refuses perf "
        "events\n"
        "  --webhook URL     post each incident as JSON; may be repeated\n"
        "  --config FILE     read settings from FILE, not from "
        "$JOBPULSE_CONFIG or\n"
        "                    ~/.config/jobpulse/jobpulse.yaml\n"
        "  --set KEY=VALUE   override one setting; may be repeated\n"
        "\n"
        "Exit status: that of COMMAND; 2 for a wrong option or setting; 124 "
        "if --on-hang\n"
        "ended the job; 126 if COMMAND cannot be run; 127 if it is not "
        "found.\n"
        "\n"
        "Examples:\n"
        "  jobpulse run -- mpirun -np 8 ./app\n"
        "  jobpulse run --on-hang kill --json report.json -- ./job.sh\n"
        "  jobpulse run --set detect.blocked_after=1m -- mpiexec -n 4 ./app\n",
};
