/* child.h - the command as `run` sees it: through the shepherd, or as a child
 * of its own once that is gone. Passes signals on and reaps all children. */
#ifndef CLI_RUN_PROCESS_CHILD_H
#define CLI_RUN_PROCESS_CHILD_H

#include <event2/event.h>

#include "cli/run/launch.h"

struct child;

struct child_options {
    int signal_fd; /* from signals_open() */
    /* A child other than the command was reaped. */
    void (*on_reaped)(void *owner, pid_t pid, int status);
    /* The shepherd is gone while the command runs. */
    void (*on_shepherd_lost)(void *owner);
    void *owner;
};

/* Takes over launch's command, shepherd and shepherd_fd. */
struct child *child_create(struct event_base *base, const struct launch *launch,
                           const struct child_options *options);

void child_destroy(struct child *child);

/* The command's wait status, or -1 while it runs. */
int child_status(const struct child *child);

/* Whether the command's end looks like the answer to SIGTERM, SIGINT, SIGHUP or
 * SIGQUIT. */
bool child_was_told_to_end(const struct child *child);

/* Sends SIGTERM and SIGCONT to the command and to the job's orphans. */
void child_terminate(struct child *child);

/* Sends a signal, or with 0 none, to all that is left of the job, and returns
 * the number of processes. */
size_t child_signal_all(struct child *child, int number);

/* Lets the shepherd go, after the command's end. What the job left running runs
 * on. */
void child_release(struct child *child);
bool child_is_released(const struct child *child);

#endif
