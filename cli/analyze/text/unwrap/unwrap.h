/* unwrap.h - decisions that need a view of the lines around.
 *
 * Reads some hundred lines ahead, to find the width at which a terminal cut
 * them, and whether the numbers before them are ranks or indices. */
#ifndef CLI_ANALYZE_TEXT_UNWRAP_UNWRAP_H
#define CLI_ANALYZE_TEXT_UNWRAP_UNWRAP_H

#include "cli/analyze/text/unwrap/weave.h"

struct unwrap;

/* weave must outlast the result, which the caller frees after a flush. */
struct unwrap *unwrap_create(struct weave *weave);

/* text is not blank. Before it stood quoting of margin columns. */
void unwrap_add(struct unwrap *unwrap, const char *text, size_t margin,
                struct place place);

/* Ends a source. */
void unwrap_flush(struct unwrap *unwrap);

#endif
