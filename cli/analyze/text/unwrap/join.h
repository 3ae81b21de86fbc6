/* join.h - rejoins wrapped lines, for each writer, and hands them to the sink.
 *
 * Lines wait in a bounded queue for their tails, and leave it in the order in
 * which they began. */
#ifndef CLI_ANALYZE_TEXT_UNWRAP_JOIN_H
#define CLI_ANALYZE_TEXT_UNWRAP_JOIN_H

#include "cli/analyze/text/lines.h"
#include "cli/analyze/text/piece.h"

struct join;

/* sink must outlast the result, which the caller frees after join_flush(). */
struct join *join_create(const struct line_sink *sink);

/* Names the source of what follows. It must last until join_flush(). */
void join_begin(struct join *join, const char *source);

/* The piece's text is not empty, and shorter than LINE_MAX_TEXT. */
void join_add(struct join *join, const struct piece *piece);

void join_flush(struct join *join);

#endif
