/* analysis.h - from a text's traces to a report with one incident. */
#ifndef CLI_ANALYZE_ANALYSIS_H
#define CLI_ANALYZE_ANALYSIS_H

#include <jansson.h>

#include "cli/analyze/gather/traces.h"
#include "common/base/error.h"

/* A report as in report.schema.json, which the caller owns. NULL if there is no
 * trace of a rank, or a limit is passed. */
json_t *analysis_report(struct traces *traces, struct error *err);

#endif
