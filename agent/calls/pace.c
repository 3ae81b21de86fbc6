#include "agent/calls/pace.h"

#include <stdlib.h>

#include "agent/watch/meter.h"
#include "common/base/clock.h"

static void *create(const struct scene *scene)
{
    (void)scene;
    return xcalloc(1, sizeof(struct meter));
}

/* The pulses have just been taken, so no board is read for this. */
static void report_pace(void *meter, const struct scene *scene,
                        Pb__Report *report, struct arena *arena)
{
    uint64_t completed = 0;

    if (report->rung != PB__RUNG__COUNTERS || report->ended) {
        *(struct meter *)meter = (struct meter){0};
        return;
    }
    for (size_t r = 0; r < scene->roster->count; r++) {
        const struct pulse *pulse = &scene->roster->ranks[r]->pulse;

        for (size_t i = 0; i < pulse->count; i++)
            completed += pulse->beats[i].last.completed;
    }
    report->call_flow = meter_read(meter, completed, clock_now_ms(), arena);
}

const struct sense pace_sense = {create, free, report_pace};
