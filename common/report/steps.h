/* steps.h - the members "step" and "phase", in words. Results live in the
 * arena, or for ever. */
#ifndef COMMON_STEPS_H
#define COMMON_STEPS_H

#include <jansson.h>

#include "common/base/arena.h"

/* Such as `, step 12, phase "output" for 3 min`, or "". */
const char *steps_suffix(struct arena *arena, const json_t *status);

/* One or two sentences, or NULL if there is nothing to add to the summary. */
const char *steps_note(struct arena *arena, const json_t *incident);

#endif
