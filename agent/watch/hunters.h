/* hunters.h - which threads of a world hunt for the start of a call. */
#ifndef AGENT_HUNTERS_H
#define AGENT_HUNTERS_H

#include "agent/watch/rank.h"

/* Reads the ranks' tripwires, and moves those on entries on; with sweep, to the
 * next in order. Returns whether one showed progress. entries gets the number
 * of a hunting rank's entries, at its highest. */
bool hunters_aim(const struct lens *lens, struct rank *const *ranks,
                 size_t count, bool sweep, size_t *entries);

#endif
