/* scan.h - finding a frame's caller where the unwinding rules do not tell. */
#ifndef AGENT_SCAN_H
#define AGENT_SCAN_H

#include "agent/unwind/cursor.h"

/* Searches the stack for the return address, and moves cursor to the caller.
 * Sets *doubtful to the number of frames, from that one outwards, that may be
 * left over from earlier calls. Reading a word costs 1 of *budget, and trying
 * one costs more. Returns false, with cursor unchanged, if it finds none. */
bool scan_for_caller(struct cursor *cursor, size_t *doubtful, int64_t *budget);

#endif
