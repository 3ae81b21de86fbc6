/* chart.h - the doctor's checks, and what was found for each.
 *
 * Any file may be on a sick file system, so the checks run in child processes
 * that can be left behind. They send their findings through a pipe. */
#ifndef CLI_DOCTOR_CHART_H
#define CLI_DOCTOR_CHART_H

#include <jansson.h>

#include "common/base/alloc.h"

/* In the order in which they are shown. */
enum check {
    CHECK_KERNEL,
    CHECK_SAMPLES,
    CHECK_BREAKPOINTS,
    CHECK_MEMORY,
    CHECK_PROCESSES,
    CHECK_TRACEPOINTS,
    CHECK_PROGRAMS,
    CHECK_PROBE,
    CHECK_PY_SPY,
    CHECK_RUNG,
    CHECK_SETTINGS,
    CHECK_HISTORY,
    CHECK_KEY,
    CHECK_AGENT,
    CHECK_SPOOL,
    CHECK_DAEMON,
    CHECK_DATABASE,
    CHECK_NODES,
    CHECK_HOOKS,
    CHECK_WEBHOOKS,
    CHECK_COUNT
};

enum grade {
    GRADE_OK,
    GRADE_SKIPPED,
    GRADE_WARNING,
    GRADE_PROBLEM,
};

/* Runs examine in a child, and returns within timeout_ms with "checkup" of
 * report.schema.json, which the caller owns. */
json_t *chart_gather(void (*examine)(void *owner), void *owner, int timeout_ms);

/* The rest is for examine and its children. */

/* Runs part in a further child, beside the caller. */
void chart_branch(void (*part)(void *owner), void *owner);

/* A check's later finding replaces its earlier one. mend may be NULL. */
void chart_note(enum check check, enum grade grade, const char *mend,
                const char *format, ...) PRINTF_LIKE(4, 5);

#define chart_ok(check, ...) chart_note(check, GRADE_OK, NULL, __VA_ARGS__)
#define chart_skip(check, ...)                                                 \
    chart_note(check, GRADE_SKIPPED, NULL, __VA_ARGS__)
#define chart_warn(check, ...) chart_note(check, GRADE_WARNING, __VA_ARGS__)
#define chart_fail(check, ...) chart_note(check, GRADE_PROBLEM, __VA_ARGS__)

/* What is to be blamed if the check gets no further: a file or a program. */
void chart_await(enum check check, const char *path);

#endif
