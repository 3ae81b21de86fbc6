/* ending.h - words for how a rank ended. Results live in the arena, or for
 * ever. */
#ifndef COMMON_ENDING_H
#define COMMON_ENDING_H

#include <jansson.h>

#include "common/verdict/toll.h"

/* "SIGFPE". */
const char *ending_signal(uint32_t signal, struct arena *arena);

/* "SIGFPE", "exit 3" or "bystander". NULL if it is not known. */
const char *ending_label(const struct death *death, struct arena *arena);

/* "died of SIGFPE (integer division by zero)", said of one rank or many. */
const char *ending_action(const Pb__Death *record, bool many,
                          struct arena *arena);

/* "divide (libstripe.so, stripe.c:12)". */
const char *ending_frame(const Pb__Frame *frame, struct arena *arena);

/* The members "cause", "signal" and "exit_code". The caller owns the result. */
json_t *ending_json(const Pb__Death *record);

#endif
