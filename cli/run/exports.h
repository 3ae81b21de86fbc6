/* exports.h - variables that are set for the command, and not for `run` or its
 * helpers. */
#ifndef CLI_RUN_EXPORTS_H
#define CLI_RUN_EXPORTS_H

#include "common/base/arena.h"

/* Starts zeroed but for the arena, which holds the rest. */
struct exports {
    struct arena *arena;
    char **entries; /* NAME=VALUE */
    size_t count;
};

/* Copies both. */
void exports_add(struct exports *exports, const char *name, const char *value);

/* Puts them into this process's environment, just before exec. */
void exports_apply(const struct exports *exports);

#endif
