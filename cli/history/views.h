/* views.h - the history's lists for people, on standard output. */
#ifndef CLI_VIEWS_H
#define CLI_VIEWS_H

#include <jansson.h>
#include <stdbool.h>

#include "common/base/arena.h"

/* An array of reports. */
void views_jobs(const json_t *reports);

/* Each takes one answer of sources_ask(). */
void views_incidents(const json_t *answer);
void views_signatures(const json_t *answer);
void views_nodes(const json_t *answer);

/* What the views share. */

/* The id, with the attempt or the owner where that tells it from others. job
 * has "attempt", "uid" and "user". */
const char *views_job(struct arena *arena, const char *id, const json_t *job,
                      bool with_user);

/* The terminal's, or 0 for output that is not to be cut. */
int views_width(void);

#endif
