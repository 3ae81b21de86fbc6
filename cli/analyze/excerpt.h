/* excerpt.h - frames that only repeat a part of another trace. */
#ifndef CLI_ANALYZE_EXCERPT_H
#define CLI_ANALYZE_EXCERPT_H

#include "cli/analyze/gather/traces.h"

/* Whether trace is an excerpt of one of traces. */
bool excerpt_is_in(const struct traces *traces, const struct trace *trace);

#endif
