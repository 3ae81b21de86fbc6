/* preload.h - --probe: whether the command gets the probe, and the variables
 * that load it into ranks on every node. */
#ifndef CLI_RUN_PRELOAD_H
#define CLI_RUN_PRELOAD_H

#include <stdbool.h>

#include "cli/run/exports.h"
#include "common/base/error.h"

#define PRELOAD_LIBRARY "libjobpulse-probe.so"

enum preload_mode {
    PRELOAD_AUTO,
    PRELOAD_ON,
    PRELOAD_OFF
};

/* Reads the option's value. */
bool preload_parse(const char *text, enum preload_mode *mode);

/* The value of LD_PRELOAD with the probe in it, once: first, so that it can
 * pass calls on to other tools, but behind a sanitizer's runtime. list may be
 * NULL. The caller frees the result. */
char *preload_list(const char *list, const char *probe);

/* Whether PRELOAD_AUTO asks for the probe: the kernel refuses perf events. */
bool preload_is_needed(void);

/* Adds the variables that mode asks for. Returns 0, or -1 with nothing added if
 * the probe is wanted and cannot be had. */
int preload_export(enum preload_mode mode, struct exports *exports,
                   struct error *err);

#endif
