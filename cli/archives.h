/* archives.h - the user's earlier runs, one file each. */
#ifndef CLI_ARCHIVES_H
#define CLI_ARCHIVES_H

#include <jansson.h>
#include <stdbool.h>

#include "common/base/error.h"

/* The reports of the newest limit runs whose id begins with prefix, in either
 * letter case: an array, the latest start first, that the caller owns. A file
 * that cannot be read is named in a warning and counted in *skipped. Returns
 * NULL if the directory cannot be read; a missing one is empty. */
json_t *archives_load(const char *prefix, size_t limit, size_t *skipped,
                      struct error *err);

/* A member of a report's job, as text. "" if it has none. */
const char *archives_job_text(const json_t *report, const char *member);

/* Whether report a's job started later than b's. */
bool archives_is_newer(const json_t *a, const json_t *b);

/* Takes over report and sorts it into reports, of which limit are kept. */
void archives_keep_newest(json_t *reports, json_t *report, size_t limit);

#endif
