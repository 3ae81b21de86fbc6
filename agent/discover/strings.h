/* strings.h - a process's environment or arguments. Reading them takes the
 * process's memory lock, so it is done under a deadline. */
#ifndef AGENT_STRINGS_H
#define AGENT_STRINGS_H

#include <stddef.h>
#include <sys/types.h>

#include "common/scheduler.h"

/* Strings one after another, each with its terminator. */
struct strings {
    char *bytes;
    size_t size;
};

/* file is "environ" or "cmdline". The caller frees strings->bytes. Returns 0,
 * or -1 with errno set: ETIMEDOUT if the read is stuck. */
int strings_read(pid_t pid, const char *file, struct strings *strings);

/* The value of the variable, or NULL. */
const char *strings_variable(const struct strings *strings, const char *name);

/* A view of an environment, which must outlive it. */
struct variables strings_as_variables(const struct strings *strings);

/* The argument after option, or NULL. */
const char *strings_option(const struct strings *strings, const char *option);

#endif
