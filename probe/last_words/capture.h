/* capture.h - copies what it takes to unwind a thread once it is gone. Safe in
 * a signal handler, for one thread at a time. Neither faults, nor is a point of
 * cancellation. */
#ifndef PROBE_WORDS_CAPTURE_H
#define PROBE_WORDS_CAPTURE_H

#include <ucontext.h>

#include "probe/last_words/layout.h"

/* Fills in the registers and the stack of moment, which has its tid. */
void capture_thread(const ucontext_t *context, struct words_moment *moment);

/* Returns 0, or -1 with errno set and the earlier mappings left in place. */
int capture_maps(struct words *words);

#endif
