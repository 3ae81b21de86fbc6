/* supervisor.h - one `jobpulse run`, from the fork to the final report. Every
 * wait but that for the command itself has a bound. */
#ifndef CLI_RUN_SUPERVISOR_H
#define CLI_RUN_SUPERVISOR_H

#include "cli/run/exports.h"
#include "cli/run/policy.h"
#include "common/config/config.h"

struct run_request {
    char *const *argv;
    struct exports *exports;
    const struct config *config;
    enum on_hang on_hang;
    const char *json_path; /* or NULL */
};

/* Runs the command and returns the wait status that `run` should end with.
 * Leaves signals blocked. */
int supervisor_run(const struct run_request *request);

#endif
