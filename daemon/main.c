/* jobpulsed - judges what agents report, and keeps the history. */
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "daemon/server.h"

#define EXIT_USAGE 2

static const char usage[] =
    "Usage: jobpulsed --agent-fd N --client-fd M --archive FILE [OPTION]...\n"
    "Detect hangs in what an agent reports. 'jobpulse run' starts this "
    "program.\n"
    "\n"
    "  --agent-fd N     a connected socket to the agent\n"
    "  --client-fd M    a connected socket to the client; exit when it closes\n"
    "  --archive FILE   keep a copy of the database in FILE\n"
    "  --config FILE    read settings from FILE\n"
    "  --set KEY=VALUE  override one setting\n"
    "  --help           show this text\n"
    "  --version        show the version\n";

static const struct option long_options[] = {
    {"agent-fd", required_argument, NULL, 'a'},
    {"client-fd", required_argument, NULL, 'c'},
    {"archive", required_argument, NULL, 'r'},
    {"config", required_argument, NULL, 'f'},
    {"set", required_argument, NULL, 's'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

struct arguments {
    struct server_options server;
    const char *config;
    char **overrides;
    size_t override_count;
    const char *answer; /* to print instead of serving */
};

static int read_socket(const char *option, const char *text, int *fd,
                       struct error *err)
{
    struct stat status;
    uint64_t number;

    if (!text_to_number(text, INT_MAX, &number) ||
        fstat((int)number, &status) < 0 || !S_ISSOCK(status.st_mode))
        return error_set(err, "%s: '%s' is not the number of an open socket",
                         option, text);
    *fd = (int)number;
    return 0;
}

/* word is the argument that getopt_long() read last. */
static int take_option(struct arguments *arguments, int option,
                       const char *word, struct error *err)
{
    struct server_options *server = &arguments->server;

    switch (option) {
    case 'a':
        return read_socket("--agent-fd", optarg, &server->agent_fd, err);
    case 'c':
        return read_socket("--client-fd", optarg, &server->client_fd, err);
    case 'r':
        server->archive = optarg;
        return 0;
    case 'f':
        arguments->config = optarg;
        return 0;
    case 's':
        arguments->overrides[arguments->override_count++] = optarg;
        return 0;
    case 'h':
        arguments->answer = usage;
        return 0;
    case 'v':
        arguments->answer = "jobpulsed " JOBPULSE_VERSION "\n";
        return 0;
    case ':':
        return error_set(err, "%s needs a value", word);
    default:
        return optopt && !text_starts_with(word, "--")
                   ? error_set(err, "unknown option '-%c'", optopt)
                   : error_set(err, "unknown option '%s'", word);
    }
}

static int parse(int argc, char **argv, struct arguments *arguments,
                 struct error *err)
{
    const struct server_options *server = &arguments->server;
    int option;

    while ((option = getopt_long(argc, argv, ":", long_options, NULL)) != -1) {
        if (take_option(arguments, option, argv[optind - 1], err) < 0)
            return -1;
        if (arguments->answer)
            return 0;
    }
    if (optind < argc)
        return error_set(err, "unexpected argument '%s'", argv[optind]);
    if (server->agent_fd < 0 || server->client_fd < 0 || !server->archive)
        return error_set(err, "--agent-fd, --client-fd and --archive are "
                              "required");
    if (server->agent_fd == server->client_fd)
        return error_set(err, "--agent-fd and --client-fd must differ");
    return 0;
}

static int serve(const struct arguments *arguments)
{
    struct error err;
    struct config *config = config_load(arguments->config, arguments->overrides,
                                        arguments->override_count, &err);
    int status = EXIT_USAGE;

    if (config) {
        log_init("jobpulsed", config->log_level);
        /* A write then fails with an error, which can be reported. */
        signal(SIGPIPE, SIG_IGN);
        signal(SIGXFSZ, SIG_IGN);
        status = server_run(&arguments->server, config, &err) < 0
                     ? EXIT_FAILURE
                     : EXIT_SUCCESS;
    }
    if (status != EXIT_SUCCESS)
        log_error("%s", err.text);
    config_destroy(config);
    return status;
}

int main(int argc, char **argv)
{
    struct arguments arguments = {
        .server = {.agent_fd = -1, .client_fd = -1},
        .overrides = xcalloc(argc, sizeof(char *)),
    };
    struct error err;
    int status = EXIT_SUCCESS;

    log_init("jobpulsed", LOG_LEVEL_WARNING);
    if (parse(argc, argv, &arguments, &err) < 0) {
        log_error("%s (see 'jobpulsed --help')", err.text);
        status = EXIT_USAGE;
    } else if (arguments.answer) {
        fputs(arguments.answer, stdout);
    } else {
        status = serve(&arguments);
    }
    free(arguments.overrides);
    return status;
}
