/* tell.h - an answer as a finding. Each takes what the stacks have shown. */
#ifndef COMMON_WAITFOR_TELL_H
#define COMMON_WAITFOR_TELL_H

#include "common/verdict/finding.h"
#include "common/verdict/waitfor/answer.h"

/* For ranks that wait for each other, or for some that have finished. */
void tell_knot(const struct picture *picture, struct finding *finding,
               const struct answer *answer);

/* For a chain that ends outside MPI. Ranks that nobody waits for are cleared
 * only if all waits are known. */
void tell_stuck(const struct picture *picture, struct finding *finding,
                const struct answer *answer);

void tell_stall(const struct picture *picture, struct finding *finding,
                const struct answer *answer);

/* Only adds the answer, if it has a shape, to a verdict that stands. */
void tell_evidence(struct finding *finding, const struct answer *answer);

#endif
