/* weave.h - puts together frames whose parts were written one by one.
 *
 * Open MPI writes "[HOST:PID] ", "[ N] " and the frame separately, so processes
 * that crash together mix within a line. An index goes to the process that is
 * due to write it. Which frame is whose can only be guessed from the order. */
#ifndef CLI_ANALYZE_TEXT_UNWRAP_WEAVE_H
#define CLI_ANALYZE_TEXT_UNWRAP_WEAVE_H

#include "cli/analyze/text/unwrap/join.h"

struct weave;

/* join must outlast the result, which the caller frees. */
struct weave *weave_create(struct join *join);

void weave_add(struct weave *weave, const struct piece *piece);

#endif
