/* words.h - an answer for people, and for scripts. Texts live in the picture's
 * arena, or for ever. */
#ifndef COMMON_WAITFOR_WORDS_H
#define COMMON_WAITFOR_WORDS_H

#include "common/verdict/waitfor/answer.h"

/* A clause on who waits for whom. Of a chain, it leaves out what its end does.
 */
const char *words_summary(const struct answer *answer);

/* Not for a chain that ends outside MPI. */
const char *words_next_step(const struct answer *answer);

/* A sentence, or NULL if the answer has no near miss. */
const char *words_near_miss(const struct answer *answer);

/* Its name, with part of its id if its members know another by that name.
 * Accepts NULL. */
const char *words_communicator(const struct answer *answer,
                               const struct communicator *communicator);

/* json.c: an incident's "waits". The caller owns the result. */
json_t *words_json(const struct answer *answer);

#endif
