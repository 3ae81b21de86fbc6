#include "agent/watch/meter.h"

#include "common/wire/codec.h"

Pb__Flow *meter_read(struct meter *meter, uint64_t total, int64_t now_ms,
                     struct arena *arena)
{
    struct meter before = *meter;
    Pb__Flow *flow;

    *meter = (struct meter){total, now_ms};
    if (before.read_ms == 0 || total < before.total)
        return NULL;
    flow = codec_new(arena, &pb__flow__descriptor);
    flow->amount = total - before.total;
    flow->span_ms = (uint64_t)(now_ms - before.read_ms);
    return flow;
}
