/* annals.h - one history of checkpoints, from before a restart and after. */
#ifndef DAEMON_ANNALS_H
#define DAEMON_ANNALS_H

#include <jansson.h>

/* Both are as "checkpoints" in report.schema.json; stored may be NULL. A
 * checkpoint that is in both counts once. Takes over fresh, and the caller owns
 * the result. */
json_t *annals_join(const json_t *stored, json_t *fresh);

#endif
