/* lineup.h - a running job as a row of the table that `jobpulse jobs` prints.
 * The daemon makes rows too: thousands of them travel far faster as text. */
#ifndef COMMON_REPORT_LINEUP_H
#define COMMON_REPORT_LINEUP_H

#include <jansson.h>
#include <stdint.h>

#include "common/base/arena.h"

#define LINEUP_CELLS 6

/* What a row takes from a report's "job". */
struct lineup_job {
    const char *id;
    const char *owner;
    const char *nodes;
    int64_t started_ms; /* negative if unknown */
};

/* Its texts lie in arena. */
struct lineup_job lineup_read(struct arena *arena, const json_t *job);

/* Its id, owner, ranks, age, state and nodes, with tabs between them. status is
 * as in report.schema.json. */
char *lineup_row(struct arena *arena, struct lineup_job job,
                 const json_t *status);

/* Cells that row lacks are empty. */
void lineup_split(struct arena *arena, const char *row,
                  const char *cells[LINEUP_CELLS]);

#endif
