/* pmix.h - the sense that asks Open MPI 5's launcher, through jobpulse-pmix, on
 * which node each rank runs.
 *
 * A job that ends while a tool is attached is held up, so it asks just once,
 * and only for a world that has ranks elsewhere and has long stood still. */
#ifndef AGENT_PMIX_H
#define AGENT_PMIX_H

#include "agent/watch/sense.h"

extern const struct sense pmix_sense;

#endif
