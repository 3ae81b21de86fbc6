/* pulse.h - what successive glimpses of a board show of a rank's threads. Pure
 * functions, whose durations count only time that was observed. */
#ifndef AGENT_PULSE_H
#define AGENT_PULSE_H

#include "agent/calls/tap.h"

/* One thread, since it last entered or completed a call. */
struct beat {
    struct glimpse last;
    uint64_t first_polls; /* its count of empty polls by then */
    int64_t held_ms;
    /* Of its present loop of empty polls. */
    unsigned rises; /* glimpses that found more of them */
    int64_t looped_ms;
    int64_t silent_ms;   /* since the latest such glimpse */
    int64_t patience_ms; /* after which the loop is over */
    int64_t timed_ms;    /* of the span that will next decide spins */
    uint64_t timed_inside_ns;
    bool spins; /* much of its time goes on the polls themselves */
};

/* Start from {0}, and end with pulse_clear(). */
struct pulse {
    struct beat *beats; /* one for each of the board's slots */
    size_t count;
    int64_t observed_ms; /* 0 while there is no board */
};

struct pulse_times {
    int64_t now_ms;
    int64_t interval_ms;
    int64_t max_gap_ms; /* after a longer one, the agent was itself suspended */
};

void pulse_clear(struct pulse *pulse);

/* Returns whether a thread has entered or completed a call. */
bool pulse_update(struct pulse *pulse, const struct glimpse *glimpses,
                  size_t count, const struct pulse_times *times);

/* tid is in the rank's own PID namespace. NULL if it has made no call. */
const struct beat *pulse_find(const struct pulse *pulse, int32_t tid);

/* Whether it keeps polling in vain. */
bool beat_polls(const struct beat *beat);

/* For how long it has been in one call or one loop of polls; else -1. */
int64_t beat_waited_ms(const struct beat *beat);

#endif
