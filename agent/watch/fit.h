/* fit.h - makes a report small enough to be sent. */
#ifndef AGENT_FIT_H
#define AGENT_FIT_H

#include <stdbool.h>

#include "common/base/arena.h"
#include "wire.pb-c.h"

/* Leaves out what a verdict needs least, for as long as the report is larger
 * than a frame. Changes only the report itself, and nothing that it points to.
 * Returns whether anything was left out. */
bool fit_report(Pb__Report *report, struct arena *arena);

#endif
