#include "cli/run/process/relay.h"

void relay_witness(struct relay *relay, struct signal_event event)
{
    relay->witnessed[event.number].seen = true;
    relay->witnessed[event.number].sender = event.sender;
}

static bool needs_forwarding(const struct relay *relay,
                             struct signal_event event)
{
    /* The group's SIGCONT may have come before the stop that we sent. */
    if (event.number == SIGCONT && relay->stop_forwarded)
        return true;
    /* The sender tells it from one that only ever went to the witness. */
    return !relay->witnessed[event.number].seen ||
           relay->witnessed[event.number].sender != event.sender;
}

size_t relay_select(struct relay *relay, struct signal_event *events,
                    size_t count)
{
    bool used[NSIG] = {false};
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        int number = events[i].number;

        used[number] = true;
        if (!needs_forwarding(relay, events[i]))
            continue;
        if (number == SIGCONT || signals_is_stop(number))
            relay->stop_forwarded = number != SIGCONT;
        events[kept++] = events[i];
    }
    /* Only now, since timeout(1) signals its child and then the group. */
    for (int number = 1; number < NSIG; number++)
        if (used[number])
            relay->witnessed[number].seen = false;
    return kept;
}
