/* registers.h - a thread's registers. Each architecture has one file. */
#ifndef PROBE_WORDS_REGISTERS_H
#define PROBE_WORDS_REGISTERS_H

#include <ucontext.h>

#include "probe/last_words/layout.h"

/* Returns the stack pointer. */
uint64_t registers_save(const ucontext_t *context,
                        uint64_t saved[WORDS_REGISTERS]);

#endif
