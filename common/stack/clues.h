/* clues.h - what a function's name alone gives away. It is for backtraces in
 * text, whose frames often have no module. Each function accepts NULL. */
#ifndef COMMON_CLUES_H
#define COMMON_CLUES_H

#include "wire.pb-c.h"

/* Whose code it is, to judge by its name and its source file. */
Pb__Layer clues_layer(const char *function, const char *file);

/* The transport that function belongs to, such as "UCX", or NULL. */
const char *clues_transport(const char *function);

enum function_hint {
    HINT_NONE,
    HINT_PARKS,      /* waits for another thread */
    HINT_SLEEPS,     /* waits for anything else */
    HINT_FILE,       /* reads, writes or locks a file */
    HINT_TRAMPOLINE, /* is, or is the symbol nearest to, a signal's entry */
    HINT_REPORTS,    /* handles a signal, or prints a backtrace */
    HINT_ABORTS,     /* raises SIGABRT */
    HINT_MAIN,       /* only a process's first thread runs it */
    HINT_NO_RANK,    /* only a launcher or a rank's helper process runs it */
};

enum function_hint clues_hint(const char *function);

#endif
