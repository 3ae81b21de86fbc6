/* markup.h - from a line as it was stored to the lines that its author saw. */
#ifndef CLI_ANALYZE_TEXT_MARKUP_MARKUP_H
#define CLI_ANALYZE_TEXT_MARKUP_MARKUP_H

#include "cli/analyze/text/unwrap/unwrap.h"

struct markup;

/* unwrap must outlast the result, which the caller frees. */
struct markup *markup_create(struct unwrap *unwrap);

/* text has at most RAW_LINE_MAX bytes, and is overwritten. */
void markup_add(struct markup *markup, char *text, struct place place);

#endif
