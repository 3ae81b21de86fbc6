/* meter.h - turns readings of a rising total into flows for reports. */
#ifndef AGENT_METER_H
#define AGENT_METER_H

#include "common/base/arena.h"
#include "wire.pb-c.h"

/* Start from {0}. */
struct meter {
    uint64_t total;
    int64_t read_ms;
};

/* What was added since the last reading. NULL for the first, and if the total
 * has fallen. */
Pb__Flow *meter_read(struct meter *meter, uint64_t total, int64_t now_ms,
                     struct arena *arena);

#endif
