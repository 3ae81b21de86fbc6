/* signals.h - takes over signals for `run`, and gives them back to children.
 *
 * Signals are blocked and read from a descriptor, never caught, so that the
 * command inherits the caller's dispositions. */
#ifndef CLI_RUN_PROCESS_SIGNALS_H
#define CLI_RUN_PROCESS_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* What the caller had set up. */
struct signal_state {
    sigset_t mask;
    struct sigaction child_action;
};

struct signal_event {
    int number;
    pid_t sender; /* 0 for the kernel, as with Ctrl-C */
};

/* Blocks all signals but those of faults. Call before any thread or fork. */
void signals_take_over(struct signal_state *saved);

/* For the command, just before exec. */
void signals_restore(const struct signal_state *saved);

/* For a helper that has left the job's process group, just before exec: sets
 * the defaults, and drops what the group was sent meanwhile. */
void signals_reset(void);

/* A non-blocking descriptor for signals_read(), or -1. After a fork it yields
 * the signals of whichever process reads it. */
int signals_open(void);

/* Returns false if none is pending. */
bool signals_read(int fd, struct signal_event *event);

/* SIGTSTP, SIGTTIN and SIGTTOU. */
bool signals_is_stop(int number);

/* SIGTERM, SIGINT, SIGHUP and SIGQUIT. */
bool signals_is_end(int number);

/* Lets those of signals_is_end() act again, from now on. */
void signals_allow_end(void);

/* Unblocks a signal for a moment, so that a pending one acts. */
void signals_deliver(int number);

/* Ends this process by that signal, without a core file. Returns if it cannot,
 * as when it is the first process of a container. */
void signals_die_of(int number);

#endif
