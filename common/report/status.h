/* status.h - the "status" of a running job, in words. */
#ifndef COMMON_STATUS_H
#define COMMON_STATUS_H

#include <jansson.h>

#include "common/base/arena.h"

/* "advancing", "still for 40 s" or "hung for 5 min: deadlock". */
const char *status_text(struct arena *arena, const json_t *status);

#endif
