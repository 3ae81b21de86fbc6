/* pattern.h - Slurm's filename patterns, such as "slurm-%j.out". Pure. */
#ifndef AGENT_PATTERN_H
#define AGENT_PATTERN_H

#include "common/base/arena.h"
#include "wire.pb-c.h"

/* The absolute path that facts->output gives for the batch script. NULL if it
 * is a device, or needs something that facts lacks. */
char *pattern_expand(const Pb__JobFacts *facts, struct arena *arena);

#endif
