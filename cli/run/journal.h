/* journal.h - what `run` itself knows of its job, kept so that there is a
 * report even if the daemon is gone. */
#ifndef CLI_RUN_JOURNAL_H
#define CLI_RUN_JOURNAL_H

#include <jansson.h>

#include "wire.pb-c.h"

/* A report, as in report.schema.json, of a job that starts now. The caller owns
 * it. The strings must have passed text_scrub(). */
json_t *journal_create(const Pb__JobStart *start, const char *cluster,
                       const char *node);

/* Takes in the report of an IncidentChange. Each incident replaces its earlier
 * version. */
void journal_merge(json_t *journal, const json_t *change);

void journal_add_notice(json_t *journal, const char *text);

void journal_end(json_t *journal, const Pb__JobEnd *end);

/* argv as one line that a shell would read back, shortened if it is very long
 * and safe to show. The caller frees it. */
char *journal_command_line(char *const *argv);

#endif
