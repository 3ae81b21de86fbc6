/* footprint.h - gives back the memory that a burst of work has left resident.
 *
 * Starting, finding a job and reading its symbols touch many pages that the
 * steady work never needs again. One thread of a process may use this. */
#ifndef AGENT_FOOTPRINT_H
#define AGENT_FOOTPRINT_H

#include <stdbool.h>
#include <stdint.h>

/* Call before any thread starts. Threads then share one heap, as those of their
 * own could not be trimmed to the end. */
void footprint_init(void);

/* Whether the process has never been trimmed, or has since had a burst of work,
 * or so much steady work that another trim adds little to the cost. */
bool footprint_is_due(int64_t now_ms);

/* Frees the heap's unused pages, and lets go of the pages of the program's and
 * its libraries' code, which come back when they are used. */
void footprint_trim(void);

/* The same for the pages of other files that are mapped to be read. Only for a
 * process with one thread: another could map something else in their place. */
void footprint_trim_files(void);

#endif
