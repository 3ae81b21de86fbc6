/* visit.h - one examination: what its parts share, and the parts. Their
 * owner is a struct visit. All may block: see chart.h. */
#ifndef CLI_DOCTOR_VISIT_H
#define CLI_DOCTOR_VISIT_H

#include "cli/doctor/chart.h"
#include "common/base/arena.h"
#include "common/config/config.h"

/* How long the agent or the daemon may take over one answer. */
#define VISIT_ANSWER_MS 3000
/* More than the longest timeout of a web hook. */
#define VISIT_TEST_ALERT_MS 35000

struct visit {
    const char *config_path; /* --config, or NULL */
    bool test_webhooks;

    /* visit_examine() sets the rest. */
    struct arena *arena;
    const struct config *run;      /* the defaults if its file is wrong */
    const struct config *services; /* NULL if its file is wrong */
};

/* For chart_gather(): reads the settings, and runs the parts side by side. */
void visit_examine(void *owner);

/* The kernel, the programs, the probe, py-spy and the rung. */
void means_examine(void *owner);

/* The key, the agent, the daemon, and what that says of the database, the nodes
 * and the web hooks. */
void services_examine(void *owner);

/* The hooks in Slurm's configuration. */
void hooks_examine(void *owner);

/* What a program of ours prints for --self-test under config. The caller owns
 * it. Returns NULL on failure. */
json_t *visit_self_test(const char *program, const struct config *config,
                        struct error *err);

/* Runs argv with variable as its whole environment, or with ours for NULL.
 * input is a descriptor, or -1. Returns the start of its output and error,
 * which the caller frees; or NULL if it fails. */
char *visit_run(char *const *argv, char *variable, int input,
                struct error *err);

#endif
