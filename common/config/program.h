/* program.h - the start-up that the agent and the daemon share: --config,
 * --set, --self-test, --help and --version, logging, and the exit status. */
#ifndef COMMON_PROGRAM_H
#define COMMON_PROGRAM_H

#include <jansson.h>

#include "common/config/config.h"

#define PROGRAM_MAX_OPTIONS 8

struct program {
    const char *name;
    const char *usage; /* the help text, less the shared options */
    /* Its own long options, each of which takes a value. Without the first it
     * is a service, whose settings are by default in config_service_file(). */
    const char *options[PROGRAM_MAX_OPTIONS];
    /* values[N] belongs to options[N], and is NULL if that was not given.
     * Returns 0, -1, or PROGRAM_MISUSED. */
    int (*run)(struct config *config, char *const *values, struct error *err);
    /* Tries what run would need, and adds the outcomes to an object. */
    void (*self_test)(const struct config *config, json_t *outcomes);
};

#define PROGRAM_MISUSED (-2)

/* Returns the exit status: 0, 1 after a failure, or 2 after a misuse. */
int program_main(const struct program *program, int argc, char **argv);

/* The settings as they are now, from the same file and overrides. The caller
 * owns them. Also applies log.level. Returns NULL on failure. */
struct config *program_load_config(struct error *err);

/* Reads the value of an option that names an inherited socket. Returns 0 or
 * PROGRAM_MISUSED. */
int program_socket(const char *option, const char *value, int *fd,
                   struct error *err);

#endif
