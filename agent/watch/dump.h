/* dump.h - the merged stacks of a world's local ranks, for a report. */
#ifndef AGENT_DUMP_H
#define AGENT_DUMP_H

#include "agent/watch/rank.h"

/* Sets report's groups and threads from what was seen since fresh_ms, and
 * fills its each_thread if it has one. With lines, returns -1 and sets nothing
 * if the worker fails: stacks with and without lines would not merge. */
int dump_stacks(struct lens *lens, struct rank *const *ranks, size_t count,
                int64_t fresh_ms, bool lines, Pb__Report *report,
                struct arena *arena);

#endif
