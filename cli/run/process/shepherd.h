/* shepherd.h - the process "jobpulse-wait", the command's parent.
 *
 * It adopts the job's orphans, so its descendants are exactly the job. It stays
 * in the job's process group as the witness that relay.h describes. It talks to
 * `run` over a SOCK_SEQPACKET socket, and outlives `run` if the command does.
 */
#ifndef CLI_RUN_PROCESS_SHEPHERD_H
#define CLI_RUN_PROCESS_SHEPHERD_H

#include "cli/run/exports.h"
#include "cli/run/process/signals.h"

enum note_kind {
    /* To `run`. */
    NOTE_STARTED, /* value: the command's pid; pid: the shepherd's */
    NOTE_ENDED,   /* value: the wait status */
    NOTE_STOP,    /* job control stopped the command; value: the signal */
    /* To the shepherd. */
    NOTE_SIGNAL,   /* `run` got a signal; value: its number; pid: its sender */
    NOTE_STOPPING, /* `run` stops: wake it when the command moves again */
};

struct note {
    enum note_kind kind;
    int value;
    pid_t pid;
};

struct job_command {
    char *const *argv;
    const struct exports *exports;
    struct signal_state signals;
};

/* Never waits. A note to a peer that is gone is dropped. */
void shepherd_send(int socket, enum note_kind kind, int value, pid_t pid);

/* Never waits. Returns 1, 0 if no note has come, or -1 if the peer is gone. */
int shepherd_receive(int socket, struct note *note);

/* Becomes the command, or says why not and exits with 126 or 127. */
_Noreturn void shepherd_exec(const struct job_command *command);

/* Becomes the shepherd. signal_fd is from signals_open(). If the socket closes
 * without NOTE_STARTED, the command was never started. */
_Noreturn void shepherd_main(const struct job_command *command, int socket,
                             int signal_fd, pid_t run);

#endif
