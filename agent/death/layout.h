/* layout.h - where a process has mapped code, in the order in which it did.
 *
 * A job's ranks map the same parts of the same files, so all layouts share one
 * record of each part. Different threads may use different layouts. */
#ifndef AGENT_LAYOUT_H
#define AGENT_LAYOUT_H

#include "common/base/arena.h"
#include "worker.pb-c.h"

#define LAYOUT_MAX_MAPPINGS 4096

/* Start from {0}. */
struct layout {
    struct placed *placed;
    size_t count;
};

/* Copies mapping, unless the layout is full. One that it already has becomes
 * the latest. */
void layout_add(struct layout *layout, const Pb__CodeMapping *mapping);

/* All layout->count mappings, oldest first. Their paths end with a NUL, and
 * last until the layout changes. */
Pb__CodeMapping **layout_list(const struct layout *layout, struct arena *arena);

void layout_clear(struct layout *layout);

#endif
