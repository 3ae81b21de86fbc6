/* relay.h - decides which of the signals that `run` got the command still
 * needs.
 *
 * One that went to the whole process group has reached the command already,
 * and a second SIGINT makes mpirun abort without cleaning up. Nothing in a
 * signal says how it was addressed, so a witness in the same group keeps track
 * of what it got itself. */
#ifndef CLI_RUN_PROCESS_RELAY_H
#define CLI_RUN_PROCESS_RELAY_H

#include <stddef.h>

#include "cli/run/process/signals.h"

/* Starts zeroed. */
struct relay {
    struct {
        bool seen;
        pid_t sender;
    } witnessed[NSIG];
    bool stop_forwarded; /* and no SIGCONT since */
};

/* The witness got this signal too. */
void relay_witness(struct relay *relay, struct signal_event event);

/* events came to `run` at about the same time. Moves those to forward to the
 * front, in order, and returns their number. */
size_t relay_select(struct relay *relay, struct signal_event *events,
                    size_t count);

#endif
