#include "agent/watch/stillness.h"

struct stillness stillness_start(int64_t now_ms)
{
    return (struct stillness){
        .observed_ms = now_ms, .advanced_ms = now_ms, .computed_ms = now_ms};
}

static void break_blockage(struct stillness *still)
{
    still->watch += still->blocked_since_ms != 0;
    still->blocked_since_ms = 0;
}

void stillness_observe(struct stillness *still, int64_t now_ms,
                       int64_t max_gap_ms)
{
    int64_t gap_ms = now_ms - still->observed_ms;

    if (gap_ms > max_gap_ms) {
        still->advanced_ms += gap_ms;
        still->computed_ms += gap_ms;
        break_blockage(still);
    }
    still->observed_ms = now_ms;
}

void stillness_note_progress(struct stillness *still)
{
    still->progress++;
    still->advanced_ms = still->observed_ms;
    break_blockage(still);
}

void stillness_note_look(struct stillness *still, bool blocked, bool computes)
{
    if (computes)
        still->computed_ms = still->observed_ms;
    if (!blocked)
        break_blockage(still);
    else if (!still->blocked_since_ms)
        still->blocked_since_ms = still->observed_ms;
}

void stillness_backdate(struct stillness *still, int64_t since_ms)
{
    if (since_ms < still->advanced_ms)
        since_ms = still->advanced_ms;
    if (since_ms < still->blocked_since_ms)
        still->blocked_since_ms = since_ms;
}

void stillness_report(const struct stillness *still, Pb__Report *report)
{
    report->progress = still->progress;
    report->watch = still->watch;
    report->still_ms = still->observed_ms - still->advanced_ms;
    report->idle_ms = still->observed_ms - still->computed_ms;
    report->has_blocked_ms = still->blocked_since_ms != 0;
    if (report->has_blocked_ms)
        report->blocked_ms = still->observed_ms - still->blocked_since_ms;
}
