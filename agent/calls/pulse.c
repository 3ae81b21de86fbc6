#include "agent/calls/pulse.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/alloc.h"

enum {
    LOOP_RISES = 2,
    PATIENT_INTERVALS = 3,
    PATIENT_GAPS = 2,
    /* The probe's clock is coarse, so a shorter span says little. */
    MIN_TIMED_MS = 200,
    SPIN_SHARE = 8, /* an eighth of the time */
};

void pulse_clear(struct pulse *pulse)
{
    free(pulse->beats);
    *pulse = (struct pulse){0};
}

static void time_polls(struct beat *beat, const struct glimpse *glimpse,
                       int64_t span_ms)
{
    uint64_t inside_ms = (glimpse->inside_ns - beat->timed_inside_ns) / 1000000;

    beat->timed_ms += span_ms;
    if (beat->timed_ms < MIN_TIMED_MS)
        return;
    beat->spins = glimpse->inside_ns >= beat->timed_inside_ns &&
                  inside_ms >= (uint64_t)beat->timed_ms / SPIN_SHARE;
    beat->timed_ms = 0;
    beat->timed_inside_ns = glimpse->inside_ns;
}

/* A loop may nap for longer than an interval, but then it does so each time. */
static void follow_polls(struct beat *beat, const struct glimpse *glimpse,
                         int64_t span_ms, int64_t interval_ms)
{
    beat->silent_ms += span_ms;
    beat->looped_ms += span_ms;
    time_polls(beat, glimpse, span_ms);
    if (glimpse->empty_polls == beat->last.empty_polls && !glimpse->in_poll)
        return;
    if (beat->rises == 0 || beat->silent_ms > beat->patience_ms)
        beat->looped_ms = 0;
    beat->patience_ms = MAX(PATIENT_INTERVALS * interval_ms,
                            beat->rises ? PATIENT_GAPS * beat->silent_ms : 0);
    beat->silent_ms = 0;
    beat->rises += beat->rises < LOOP_RISES;
}

bool pulse_update(struct pulse *pulse, const struct glimpse *glimpses,
                  size_t count, const struct pulse_times *times)
{
    int64_t span_ms = times->now_ms - pulse->observed_ms;
    bool moved = false;

    if (span_ms > times->max_gap_ms)
        span_ms = 0;
    if (count > pulse->count) {
        pulse->beats = xreallocarray(pulse->beats, count, sizeof(struct beat));
        memset(pulse->beats + pulse->count, 0,
               (count - pulse->count) * sizeof(struct beat));
    }
    pulse->count = count;
    for (size_t i = 0; i < count; i++) {
        const struct glimpse *glimpse = &glimpses[i];
        struct beat *beat = &pulse->beats[i];
        bool called = glimpse->completed != beat->last.completed ||
                      glimpse->in_call != beat->last.in_call;

        moved |= called;
        if (called || glimpse->tid != beat->last.tid) {
            *beat = (struct beat){.first_polls = glimpse->empty_polls,
                                  .timed_inside_ns = glimpse->inside_ns};
        } else {
            beat->held_ms += span_ms;
            follow_polls(beat, glimpse, span_ms, times->interval_ms);
        }
        beat->last = *glimpse;
    }
    /* What a board shows at first may be long past. */
    moved &= pulse->observed_ms != 0;
    pulse->observed_ms = times->now_ms;
    return moved;
}

const struct beat *pulse_find(const struct pulse *pulse, int32_t tid)
{
    for (size_t i = 0; tid && i < pulse->count; i++) {
        if (pulse->beats[i].last.tid == tid)
            return &pulse->beats[i];
    }
    return NULL;
}

bool beat_polls(const struct beat *beat)
{
    return beat->last.tid && !beat->last.in_call && beat->rises >= LOOP_RISES &&
           beat->silent_ms <= beat->patience_ms;
}

int64_t beat_waited_ms(const struct beat *beat)
{
    if (beat->last.in_call)
        return beat->held_ms;
    return beat_polls(beat) ? beat->looped_ms : -1;
}
