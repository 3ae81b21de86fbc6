#include "common/config/program.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/base/text.h"

enum {
    OPTION_CONFIG = 256,
    OPTION_SET,
    OPTION_SELF_TEST,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_OWN,
    SHARED_OPTIONS = OPTION_OWN - OPTION_CONFIG,
    ANSWERED = 1,
};

static const char shared_usage[] =
    "  --config FILE    read settings from FILE\n"
    "  --set KEY=VALUE  override one setting\n"
    "  --self-test      only try what it needs, and print that for 'jobpulse "
    "doctor'\n"
    "  --help           show this text\n"
    "  --version        show the version\n";

static struct arguments {
    const char *config;
    char **overrides;
    size_t override_count;
    bool self_test;
    char *values[PROGRAM_MAX_OPTIONS];
} given;

/* word is the argument that getopt_long() read last. */
static int take(const struct program *program, int option, const char *word,
                struct arguments *arguments, struct error *err)
{
    switch (option) {
    case OPTION_CONFIG:
        arguments->config = optarg;
        return 0;
    case OPTION_SET:
        arguments->overrides[arguments->override_count++] = optarg;
        return 0;
    case OPTION_SELF_TEST:
        arguments->self_test = true;
        return 0;
    case OPTION_HELP:
        printf("%s%s", program->usage, shared_usage);
        return ANSWERED;
    case OPTION_VERSION:
        printf("%s %s\n", program->name, JOBPULSE_VERSION);
        return ANSWERED;
    case ':':
        error_set(err, "%s needs a value", word);
        return PROGRAM_MISUSED;
    case '?':
        if (optopt && !text_starts_with(word, "--"))
            error_set(err, "unknown option '-%c'", optopt);
        else
            error_set(err, "unknown option '%s'", word);
        return PROGRAM_MISUSED;
    default:
        arguments->values[option - OPTION_OWN] = optarg;
        return 0;
    }
}

static int parse(const struct program *program, int argc, char **argv,
                 struct arguments *arguments, struct error *err)
{
    struct option options[SHARED_OPTIONS + PROGRAM_MAX_OPTIONS + 1] = {
        {"config", required_argument, NULL, OPTION_CONFIG},
        {"set", required_argument, NULL, OPTION_SET},
        {"self-test", no_argument, NULL, OPTION_SELF_TEST},
        {"help", no_argument, NULL, OPTION_HELP},
        {"version", no_argument, NULL, OPTION_VERSION},
    };
    int option;

    for (int i = 0; i < PROGRAM_MAX_OPTIONS && program->options[i]; i++)
        options[SHARED_OPTIONS + i] = (struct option){
            program->options[i], required_argument, NULL, OPTION_OWN + i};
    while ((option = getopt_long(argc, argv, ":", options, NULL)) != -1) {
        int rc = take(program, option, argv[optind - 1], arguments, err);

        if (rc != 0)
            return rc;
    }
    if (optind == argc)
        return 0;
    error_set(err, "unexpected argument '%s'", argv[optind]);
    return PROGRAM_MISUSED;
}

static void prepare_process(void)
{
    struct rlimit files;

    /* A write then fails with an error, which can be reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

struct config *program_load_config(struct error *err)
{
    const char *path =
        given.config || given.values[0] ? given.config : config_service_file();
    struct config *config =
        config_load(path, given.overrides, given.override_count, err);

    if (config)
        log_set_level(config->log_level);
    return config;
}

static int test_self(const struct program *program, const struct config *config,
                     struct error *err)
{
    json_t *outcomes = xcheck(json_pack("{ss}", "version", JOBPULSE_VERSION));
    int rc = 0;

    program->self_test(config, outcomes);
    if (json_dumpf(outcomes, stdout, 0) < 0 || puts("") < 0 ||
        fflush(stdout) != 0)
        rc = error_set(err, "writing to standard output: %s", strerror(errno));
    json_decref(outcomes);
    return rc;
}

int program_main(const struct program *program, int argc, char **argv)
{
    /* Threads that are stuck may use it to the end, so it is never freed. */
    static struct config *config;
    struct error err;
    int rc;

    log_init(program->name, LOG_LEVEL_WARNING);
    given.overrides = xcalloc(argc, sizeof(char *));
    rc = parse(program, argc, argv, &given, &err);
    if (rc == 0 && !(config = program_load_config(&err))) {
        log_error("%s", err.text);
        return 2;
    }
    if (rc == 0) {
        prepare_process();
        rc = given.self_test ? test_self(program, config, &err)
                             : program->run(config, given.values, &err);
    }
    if (rc == PROGRAM_MISUSED)
        log_error("%s (see '%s --help')", err.text, program->name);
    else if (rc < 0)
        log_error("%s", err.text);
    return rc < 0 ? -rc : 0;
}

int program_socket(const char *option, const char *value, int *fd,
                   struct error *err)
{
    struct stat status;
    uint64_t number;

    if (text_to_number(value, INT_MAX, &number) &&
        fstat((int)number, &status) == 0 && S_ISSOCK(status.st_mode)) {
        *fd = (int)number;
        return 0;
    }
    if (value)
        error_set(err, "--%s: '%s' is not the number of an open socket", option,
                  value);
    else
        error_set(err, "--%s is required", option);
    return PROGRAM_MISUSED;
}
