#include "cli/doctor/chart.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/descriptors.h"
#include "common/base/clock.h"
#include "common/base/text.h"

static const struct {
    const char *name;
    const char *group;
} checks[CHECK_COUNT] = {
    [CHECK_KERNEL] = {"kernel", "kernel"},
    [CHECK_SAMPLES] = {"samples", "kernel"},
    [CHECK_BREAKPOINTS] = {"breakpoints", "kernel"},
    [CHECK_MEMORY] = {"memory", "kernel"},
    [CHECK_PROCESSES] = {"processes", "kernel"},
    [CHECK_TRACEPOINTS] = {"tracepoints", "kernel"},
    [CHECK_PROGRAMS] = {"programs", "run"},
    [CHECK_PROBE] = {"probe", "run"},
    [CHECK_PY_SPY] = {"py-spy", "run"},
    [CHECK_RUNG] = {"rung", "run"},
    [CHECK_SETTINGS] = {"settings", "run"},
    [CHECK_HISTORY] = {"history", "run"},
    [CHECK_KEY] = {"key", "cluster"},
    [CHECK_AGENT] = {"agent", "cluster"},
    [CHECK_SPOOL] = {"spool", "cluster"},
    [CHECK_DAEMON] = {"daemon", "cluster"},
    [CHECK_DATABASE] = {"database", "cluster"},
    [CHECK_NODES] = {"nodes", "cluster"},
    [CHECK_HOOKS] = {"hooks", "cluster"},
    [CHECK_WEBHOOKS] = {"webhooks", "cluster"},
};

static const char *const grades[] = {
    [GRADE_OK] = "ok",
    [GRADE_SKIPPED] = "skipped",
    [GRADE_WARNING] = "warning",
    [GRADE_PROBLEM] = "problem",
};

struct finding {
    enum check check;
    enum grade grade;
    char message[1500];
    char mend[1500];
};

_Static_assert(sizeof(struct finding) <= PIPE_BUF,
               "several processes write findings to one pipe");

/* In the children, the pipe. */
static int findings_fd = -1;

void chart_note(enum check check, enum grade grade, const char *mend,
                const char *format, ...)
{
    struct finding finding = {.check = check, .grade = grade};
    va_list args;

    va_start(args, format);
    vsnprintf(finding.message, sizeof(finding.message), format, args);
    va_end(args);
    snprintf(finding.mend, sizeof(finding.mend), "%s", mend ? mend : "");
    descriptors_write(findings_fd, (const char *)&finding, sizeof(finding));
}

void chart_await(enum check check, const char *path)
{
    chart_fail(check, "See whether its file system answers: 'ls -l' on it.",
               "gave up waiting for %s", path);
}

static pid_t start(void (*part)(void *owner), void *owner)
{
    pid_t child = fork();

    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, SIG_DFL);
    /* Whoever reads our output must not wait for a child that is stuck. */
    descriptors_silence(STDOUT_FILENO);
    descriptors_silence(STDERR_FILENO);
    part(owner);
    while (wait(NULL) > 0)
        continue;
    _exit(0);
}

void chart_branch(void (*part)(void *owner), void *owner)
{
    if (start(part, owner) < 0)
        part(owner);
}

/* Returns whether all children have finished. */
static bool collect(int fd, struct finding *findings, int timeout_ms)
{
    int64_t deadline_ms = clock_now_ms() + timeout_ms;
    struct pollfd wait = {.fd = fd, .events = POLLIN};
    struct finding finding;

    for (int64_t left_ms; (left_ms = deadline_ms - clock_now_ms()) > 0;) {
        if (poll(&wait, 1, (int)left_ms) <= 0)
            continue;
        if (read(fd, &finding, sizeof(finding)) != sizeof(finding))
            return true;
        findings[finding.check] = finding;
    }
    return false;
}

static json_t *describe(struct finding *findings)
{
    json_t *list = xcheck(json_array());
    enum grade worst = GRADE_OK;

    for (size_t i = 0; i < CHECK_COUNT; i++) {
        struct finding *each = &findings[i];

        if (each->grade > worst && each->grade != GRADE_SKIPPED)
            worst = each->grade;
        json_array_append_new(
            list,
            json_pack("{ss ss ss ss ss?}", "name", checks[i].name, "group",
                      checks[i].group, "status", grades[each->grade], "message",
                      text_scrub(each->message), "mend",
                      *each->mend ? text_scrub(each->mend) : NULL));
    }
    return xcheck(json_pack("{si ss ss so}", "format", 1, "version",
                            JOBPULSE_VERSION, "status", grades[worst], "checks",
                            list));
}

json_t *chart_gather(void (*examine)(void *owner), void *owner, int timeout_ms)
{
    struct finding *findings = xcalloc(CHECK_COUNT, sizeof(*findings));
    int ends[2] = {-1, -1};
    pid_t child = -1;
    json_t *checkup;

    for (size_t i = 0; i < CHECK_COUNT; i++)
        findings[i] = (struct finding){i, GRADE_SKIPPED,
                                       "an earlier check did not finish", ""};
    if (pipe2(ends, O_CLOEXEC) == 0) {
        findings_fd = ends[1];
        child = start(examine, owner);
    }
    if (child < 0) {
        findings[0] =
            (struct finding){0, GRADE_PROBLEM, "",
                             "Raise the limits that 'ulimit -u -n' shows."};
        snprintf(findings[0].message, sizeof(findings[0].message),
                 "cannot start a process: %s", strerror(errno));
    }
    if (ends[1] >= 0)
        close(ends[1]);
    if (child > 0 && collect(ends[0], findings, timeout_ms))
        waitpid(child, NULL, 0);
    else if (child > 0)
        kill(child, SIGKILL);
    if (ends[0] >= 0)
        close(ends[0]);
    checkup = describe(findings);
    free(findings);
    return checkup;
}
