/* placements.h - where a launcher says that the unseen ranks of a world run.
 * The job's owner controls the launcher, so this informs and decides nothing.
 */
#ifndef DAEMON_PLACEMENTS_H
#define DAEMON_PLACEMENTS_H

#include <jansson.h>

#include "common/rankset.h"
#include "wire.pb-c.h"

#define PLACEMENTS_MAX_NODES 16384

/* A report's process table as [{"node", "ranks"}], which the caller owns. NULL
 * if it has none, or one with a bad name, or a rank twice or out of range. */
json_t *placements_read(const Pb__Report *report);

/* The same with only the ranks that are not in seen. table may be NULL. */
json_t *placements_unseen(const json_t *table, const struct rankset *seen);

/* A sentence on those, which the caller frees; NULL if there are none. */
char *placements_notice(const json_t *table, const struct rankset *seen);

#endif
