/* lineup.h - a running job as a row of the table that `jobpulse jobs` prints.
 * The daemon makes rows too: thousands of them travel far faster as text. */
#ifndef COMMON_REPORT_LINEUP_H
#define COMMON_REPORT_LINEUP_H

#include <jansson.h>

#include "common/base/arena.h"

#define LINEUP_CELLS 6
#define LINEUP_NODES_BYTES 40

/* Its id, owner, ranks, age, state and nodes, with tabs between them. job and
 * status are as in report.schema.json. nodes is the job's host list, or NULL to
 * have it made. */
char *lineup_row(struct arena *arena, const json_t *job, const json_t *status,
                 const char *nodes);

/* Cells that row lacks are empty. */
void lineup_split(struct arena *arena, const char *row,
                  const char *cells[LINEUP_CELLS]);

#endif
