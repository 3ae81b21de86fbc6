/* storage.h - the sense for threads that stay blocked in file I/O. It sets a
 * report's io_ms, and in an answer its stalls and io_ranks. */
#ifndef AGENT_STORAGE_H
#define AGENT_STORAGE_H

#include "agent/watch/sense.h"

extern const struct sense storage_sense;

#endif
