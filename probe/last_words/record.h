/* record.h - decides what goes into the last words, and writes it. All but
 * record_open() are safe in a signal handler, keep errno, and write nothing
 * before it or in a child. */
#ifndef PROBE_WORDS_RECORD_H
#define PROBE_WORDS_RECORD_H

#include <signal.h>
#include <stdbool.h>

#include "probe/last_words/layout.h"

/* False if it fails, or has been called before. */
bool record_open(void);

void record_finalized(void);

/* A request to end is going to its handler. */
void record_told(int signal);

/* A fault is going to its handler. If deferred, it will first be delivered and
 * told of once more. */
void record_handled(const siginfo_t *info, const ucontext_t *context,
                    bool deferred);

/* Whether the process has shown that it survives faults. */
bool record_faults_are_routine(void);

/* A signal is about to end the process. */
void record_fatal(const siginfo_t *info, const ucontext_t *context);

/* The calling thread is about to, with WORDS_EXIT or WORDS_ABORT. */
void record_end(enum words_kind kind, int code);

#endif
