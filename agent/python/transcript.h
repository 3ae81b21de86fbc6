/* transcript.h - reads what `py-spy dump --json` prints, all of which the
 * process's owner controls. Pure. */
#ifndef AGENT_TRANSCRIPT_H
#define AGENT_TRANSCRIPT_H

#include <stdbool.h>

#include "common/base/arena.h"
#include "worker.pb-c.h"

/* Of one process. A deeper stack loses its middle, and later threads are left
 * out, but never the main one. */
#define TRANSCRIPT_MAX_DEPTH 96
#define TRANSCRIPT_MAX_FRAMES 384

/* Adds the threads in text to script, which has its pid. Returns whether text
 * is such a dump. */
bool transcript_read(const char *text, size_t size, Pb__Script *script,
                     struct arena *arena);

/* Whether a worker's script is within the limits. Cuts long names, and sets
 * what a worker has no say in. */
bool transcript_validate(Pb__Script *script);

#endif
