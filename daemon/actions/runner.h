/* runner.h - runs a program with no shell, on a thread of its own, since even
 * starting one waits for its file system. */
#ifndef DAEMON_ACTIONS_RUNNER_H
#define DAEMON_ACTIONS_RUNNER_H

#include <jansson.h>
#include <stdint.h>

#define RUNNER_MAX_OUTPUT_BYTES 4096

struct runner;

/* Copies arguments, an array of strings. After timeout_ms the program's process
 * group is killed. */
struct runner *runner_start(const json_t *arguments, int64_t timeout_ms);

/* NULL until it is over. Then the audit entry's outcome, reason, exit_code,
 * signal and output, which last as long as the runner. */
json_t *runner_result(const struct runner *runner);

/* A program that still runs is left to it. Accepts NULL. */
void runner_destroy(struct runner *runner);

#endif
