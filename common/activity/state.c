#include "common/activity/state.h"

static const struct {
    char letter;
    int weight; /* over time */
    const char *name;
} states[STATE_COUNT] = {
    [STATE_ADVANCING] = {'a', 5, "advancing"},
    [STATE_UNSEEN] = {'.', 0, "not seen"},
    [STATE_STILL] = {'-', 3, "still"},
    [STATE_SUSPENDED] = {'z', 3, "suspended"},
    [STATE_WAITING] = {'w', 4, "waiting"},
    [STATE_POLLING] = {'p', 4, "polling"},
    [STATE_COMPUTING] = {'c', 4, "computing"},
    [STATE_SLEEPING] = {'s', 4, "sleeping"},
    [STATE_IO] = {'i', 4, "in file I/O"},
    [STATE_SILENT] = {'?', 2, "silent"},
    [STATE_GONE] = {'x', 1, "gone"},
    [STATE_STOPPED] = {'t', 6, "stopped"},
};

char state_letter(enum state state)
{
    return states[state].letter;
}

enum state state_of_letter(char letter)
{
    for (enum state state = 0; state < STATE_COUNT; state++) {
        if (states[state].letter == letter)
            return state;
    }
    return STATE_UNSEEN;
}

const char *state_name(enum state state)
{
    return states[state].name;
}

enum state state_among(unsigned present, const uint64_t totals[STATE_COUNT])
{
    enum state rarest = STATE_UNSEEN;
    uint64_t least = UINT64_MAX;

    if (present & 1U << STATE_STOPPED)
        return STATE_STOPPED;
    for (enum state state = 0; state < STATE_COUNT; state++) {
        if ((present & 1U << state) && totals[state] <= least) {
            rarest = state;
            least = totals[state];
        }
    }
    return rarest;
}

enum state state_over_time(enum state earlier, enum state later)
{
    return states[earlier].weight > states[later].weight ? earlier : later;
}
