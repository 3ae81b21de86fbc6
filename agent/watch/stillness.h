/* stillness.h - the clocks of one world on one node. They count only time that
 * was observed. Pure functions. */
#ifndef AGENT_STILLNESS_H
#define AGENT_STILLNESS_H

#include <stdbool.h>

#include "wire.pb-c.h"

struct stillness {
    uint64_t progress;
    uint64_t watch;
    int64_t observed_ms;
    int64_t advanced_ms;
    int64_t computed_ms;
    int64_t blocked_since_ms; /* 0 unless all ranks are blocked */
};

struct stillness stillness_start(int64_t now_ms);

/* Call before the others. If more than max_gap_ms have passed, the agent was
 * itself suspended, and the job most likely with it. */
void stillness_observe(struct stillness *still, int64_t now_ms,
                       int64_t max_gap_ms);

void stillness_note_progress(struct stillness *still);
void stillness_note_look(struct stillness *still, bool blocked, bool computes);

/* The ranks that were just found blocked have been so since since_ms, or since
 * the latest progress if that came later. */
void stillness_backdate(struct stillness *still, int64_t since_ms);

/* Sets the report's counters and ages. */
void stillness_report(const struct stillness *still, Pb__Report *report);

#endif
