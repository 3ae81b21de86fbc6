#include "cli/doctor/visit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/doctor/places.h"
#include "cli/paths.h"
#include "common/base/text.h"

#define MAX_OUTPUT_BYTES 65536

static _Noreturn void become(char *const *argv, char *variable, int input,
                             int output)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (input >= 0)
        dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execve(argv[0], argv, variable ? (char *[]){variable, NULL} : environ);
    fputs(strerror(errno), stderr);
    _exit(1);
}

char *visit_run(char *const *argv, char *variable, int input, struct error *err)
{
    int output = memfd_create("output", MFD_CLOEXEC);
    pid_t child = output < 0 ? -1 : fork();
    char *text = xcalloc(MAX_OUTPUT_BYTES + 1, 1);
    int status = -1;

    if (child == 0)
        become(argv, variable, input, output);
    if (child < 0 || waitpid(child, &status, 0) < 0 ||
        pread(output, text, MAX_OUTPUT_BYTES, 0) < 0)
        error_set(err, "cannot start %s: %s", argv[0], strerror(errno));
    else if (WIFSIGNALED(status))
        error_set(err, "%s dies: %s", argv[0], strsignal(WTERMSIG(status)));
    else if (status != 0)
        error_set(err, "%s fails: %.*s", argv[0], (int)strcspn(text, "\n"),
                  text);
    if (output >= 0)
        close(output);
    if (status == 0)
        return text;
    free(text);
    return NULL;
}

json_t *visit_self_test(const char *program, const struct config *config,
                        struct error *err)
{
    char *path = paths_program(program, err);
    int settings = config_to_memory(config, "");
    char *argv[] = {path, "--self-test", "--config", "/proc/self/fd/0", NULL};
    char *text = NULL;
    const char *json;
    json_t *outcomes;

    if (settings < 0)
        error_set(err, "cannot start %s: %s", program, strerror(errno));
    else if (path)
        text = visit_run(argv, NULL, settings, err);
    /* Lines of its log may come first. */
    json = text ? strstr(text, "{\"version\"") : NULL;
    outcomes = json ? json_loads(json, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (text && !outcomes)
        error_set(err, "%s does not answer --self-test", path);
    if (settings >= 0)
        close(settings);
    free(text);
    free(path);
    return outcomes;
}

/* Returns NULL, with a finding, if the file is wrong. */
static const struct config *load(const char *path)
{
    struct error err;
    const struct config *config;

    if (path)
        chart_await(CHECK_SETTINGS, path);
    config = config_load(path, NULL, 0, &err);
    if (!config)
        chart_fail(CHECK_SETTINGS,
                   "Correct the file; 'man jobpulse.yaml' lists the keys.",
                   "%s", err.text);
    return config;
}

static void read_settings(struct visit *visit)
{
    const char *variable = getenv("JOBPULSE_CONFIG");
    const char *own, *shared;

    chart_await(CHECK_SETTINGS, "the directory of your settings");
    own = arena_take(visit->arena, paths_config(visit->config_path));
    shared = visit->config_path || (variable && *variable)
                 ? own
                 : config_service_file();
    visit->services = load(shared);
    if (own == shared || !visit->services)
        visit->run = visit->services;
    else
        visit->run = load(own);
    if (!visit->run)
        visit->run = xcheck(config_load(NULL, NULL, 0, NULL));
    else if (own && shared && own != shared)
        chart_ok(CHECK_SETTINGS, "%s; for the services, %s", own, shared);
    else
        chart_ok(CHECK_SETTINGS, "%s",
                 own      ? own
                 : shared ? arena_printf(visit->arena,
                                         "the defaults; for the services, %s",
                                         shared)
                          : "the defaults, as there is no file");
}

void visit_examine(void *owner)
{
    struct visit *visit = owner;

    visit->arena = arena_create();
    read_settings(visit);
    chart_branch(means_examine, visit);
    chart_branch(places_examine_history, visit);
    chart_branch(services_examine, visit);
}
