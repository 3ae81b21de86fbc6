/* split.h - cuts a line wherever another writer or another frame begins. */
#ifndef CLI_ANALYZE_TEXT_UNWRAP_SPLIT_H
#define CLI_ANALYZE_TEXT_UNWRAP_SPLIT_H

#include "cli/analyze/text/unwrap/weave.h"

/* Gives weave each piece of text, without its prefixes. */
void split_line(struct weave *weave, struct prefix_habits *habits,
                const char *text, size_t width, struct place place);

#endif
