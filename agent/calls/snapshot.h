/* snapshot.h - makes a copy of a board safe to use. Pure functions of bytes. */
#ifndef AGENT_SNAPSHOT_H
#define AGENT_SNAPSHOT_H

#include <stdbool.h>

#include "probe/board.h"

/* Room for a copy, which is not cleared. The caller frees it. */
struct board *snapshot_create(void);

/* Bounds the counts, the rank and the size. Returns whether the board is of
 * this version. It touches nothing from calls on. */
bool snapshot_tidy_header(struct board *board);

/* The same, and then, within the counts:
 * - a call's name is an MPI call's, or else it is "" and the call opaque;
 * - a communicator's name is text that is safe to show;
 * - an index is below its table's count, or else 0 for a call and
 *   BOARD_NO_INDEX for the others. No operation has a free communicator;
 * - a run's ranks are below the size, or else its first is BOARD_UNKNOWN;
 * - a group's runs exist and hold no more ranks than a world can have, or else
 *   it has none.
 * awaited_count is left as it is. */
bool snapshot_tidy(struct board *board);

/* That, for one call. */
void snapshot_tidy_call(struct board_call *call);

/* Whether thread is inside call, its current one, and that is no poll. */
bool snapshot_in_call(const struct board_thread *thread,
                      const struct board_call *call);

#endif
