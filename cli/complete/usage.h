/* usage.h - what a command's help says of its options and arguments. Results
 * live in the arena. */
#ifndef CLI_COMPLETE_USAGE_H
#define CLI_COMPLETE_USAGE_H

#include "common/base/arena.h"

struct usage_option {
    const char *value;   /* such as "FILE"; "" if there is none */
    const char *meaning; /* its first clause */
};

struct usage_option usage_find_option(struct arena *arena, const char *help,
                                      const char *name);

/* What the usage lines allow after the count arguments in given, such as "add"
 * and "JOB". Ends with NULL. */
const char **usage_next_arguments(struct arena *arena, const char *help,
                                  char *const *given, size_t count);

#endif
