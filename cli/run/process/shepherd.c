#include "cli/run/process/shepherd.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/descriptors.h"
#include "cli/run/process/relay.h"
#include "common/base/clock.h"
#include "common/base/log.h"

/* A scheduler signals a job's processes one by one: wait this long for ours. */
#define WITNESS_WAIT_MS 20
#define MAX_HELD_SIGNALS 64

struct shepherd {
    int socket; /* -1 once `run` is gone */
    int signal_fd;
    pid_t run;
    pid_t command; /* 0 once it has ended */
    struct relay relay;
    struct signal_event held[MAX_HELD_SIGNALS];
    size_t held_count;
    int64_t release_ms;
    int stop_signal; /* job control's latest, until `run` is told of it */
    bool command_stopped;
    bool run_stopped;
};

void shepherd_send(int socket, enum note_kind kind, int value, pid_t pid)
{
    struct note note = {kind, value, pid};

    send(socket, &note, sizeof(note), MSG_DONTWAIT | MSG_NOSIGNAL);
}

int shepherd_receive(int socket, struct note *note)
{
    ssize_t size = recv(socket, note, sizeof(*note), MSG_DONTWAIT);

    if (size == sizeof(*note))
        return 1;
    /* A reset is reported ahead of the notes that the peer sent before. */
    if (size < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNRESET))
        return 0;
    return -1;
}

void shepherd_exec(const struct job_command *command)
{
    const char *name = command->argv[0];
    int code;

    signals_restore(&command->signals);
    exports_apply(command->exports);
    execvp(name, command->argv);
    code = errno;
    if (code == ENOENT && strchr(name, '/') && access(name, F_OK) == 0)
        log_error("cannot run %s: its interpreter is missing; check the first "
                  "line, and its line ending",
                  name);
    else
        log_error("cannot run %s: %s", name,
                  code == ENOENT ? "command not found" : strerror(code));
    _exit(code == ENOENT || code == ENOTDIR ? STATUS_NOT_FOUND
                                            : STATUS_NOT_EXECUTABLE);
}

static void follow_job_control(struct shepherd *self, int number)
{
    if (signals_is_stop(number))
        self->stop_signal = number;
    else if (number == SIGCONT)
        self->stop_signal = 0;
}

static void read_signals(struct shepherd *self)
{
    struct signal_event event;

    while (signals_read(self->signal_fd, &event)) {
        /* `run` only ever signals us to undo a SIGSTOP. */
        if (event.number == SIGCONT && event.sender == self->run)
            continue;
        relay_witness(&self->relay, event);
        follow_job_control(self, event.number);
    }
}

static void release_signals(struct shepherd *self)
{
    size_t count = self->held_count;

    self->held_count = 0;
    if (!self->command)
        return;
    read_signals(self);
    /* A command that left the group, as timeout(1) does, has got nothing. */
    if (getpgid(self->command) == getpgrp())
        count = relay_select(&self->relay, self->held, count);
    for (size_t i = 0; i < count; i++) {
        kill(self->command, self->held[i].number);
        follow_job_control(self, self->held[i].number);
    }
}

static void hold_signal(struct shepherd *self, struct signal_event event)
{
    if (self->held_count == MAX_HELD_SIGNALS)
        release_signals(self);
    if (self->held_count == 0)
        self->release_ms = clock_now_ms() + WITNESS_WAIT_MS;
    self->held[self->held_count++] = event;
}

static void read_notes(struct shepherd *self)
{
    struct note note;
    int rc;

    while ((rc = shepherd_receive(self->socket, &note)) > 0) {
        if (note.kind == NOTE_SIGNAL)
            hold_signal(self, (struct signal_event){note.value, note.pid});
        else if (note.kind == NOTE_STOPPING)
            self->run_stopped = true;
    }
    if (rc == 0)
        return;
    close(self->socket);
    self->socket = -1;
    if (self->command)
        log_warning("jobpulse run was killed; the job runs on, but is no "
                    "longer watched");
}

static void report_end(struct shepherd *self, const siginfo_t *info)
{
    int status = info->si_code == CLD_EXITED ? W_EXITCODE(info->si_status, 0)
                                             : W_EXITCODE(0, info->si_status);

    descriptors_silence(STDERR_FILENO);
    shepherd_send(self->socket, NOTE_ENDED, status, 0);
    self->command = 0;
}

/* Looks at each change before it takes it. Should we be killed in between, the
 * command's status is then with `run` either way: as a note or as a zombie. */
static void reap(struct shepherd *self)
{
    for (;;) {
        siginfo_t info = {0};
        int change = WEXITED;

        if (waitid(P_ALL, 0, &info,
                   WEXITED | WSTOPPED | WCONTINUED | WNOHANG | WNOWAIT) < 0 ||
            info.si_pid == 0)
            return;
        if (info.si_code == CLD_STOPPED || info.si_code == CLD_TRAPPED)
            change = WSTOPPED;
        else if (info.si_code == CLD_CONTINUED)
            change = WCONTINUED;
        if (info.si_pid == self->command) {
            self->command_stopped = change == WSTOPPED;
            if (change == WEXITED)
                report_end(self, &info);
        }
        waitid(P_PID, (id_t)info.si_pid, &info, change | WNOHANG);
    }
}

/* The shell sees `run` alone, so that must stop and go with the command. */
static void mirror_stops(struct shepherd *self)
{
    if (self->command_stopped && self->stop_signal && self->held_count == 0) {
        shepherd_send(self->socket, NOTE_STOP, self->stop_signal, 0);
        self->stop_signal = 0;
    }
    if (self->run_stopped && !self->command_stopped && self->socket >= 0) {
        kill(self->run, SIGCONT);
        self->run_stopped = false;
    }
}

static void tend(struct shepherd *self)
{
    while (self->command || self->socket >= 0) {
        struct pollfd sources[] = {{.fd = self->signal_fd, .events = POLLIN},
                                   {.fd = self->socket, .events = POLLIN}};
        int64_t wait_ms = self->release_ms - clock_now_ms();

        if (self->held_count > 0 && wait_ms <= 0)
            release_signals(self);
        else
            poll(sources, COUNT_OF(sources),
                 self->held_count > 0 ? (int)wait_ms : -1);
        read_signals(self);
        reap(self);
        if (self->socket >= 0)
            read_notes(self);
        mirror_stops(self);
    }
}

void shepherd_main(const struct job_command *command, int socket, int signal_fd,
                   pid_t run)
{
    struct shepherd self = {
        .socket = socket, .signal_fd = signal_fd, .run = run};
    pid_t own_pid = getpid();
    struct signal_event early;

    prctl(PR_SET_NAME, "jobpulse-wait");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* What came before the command exists has not reached it. */
    while (signals_read(signal_fd, &early))
        continue;
    self.command = fork();
    if (self.command < 0)
        _exit(STATUS_FAILED);
    if (self.command == 0) {
        /* Sent from here, it cannot be missing while the command runs. */
        shepherd_send(socket, NOTE_STARTED, getpid(), own_pid);
        shepherd_exec(command);
    }
    descriptors_keep_only((int[]){socket, signal_fd}, 2);
    tend(&self);
    _exit(STATUS_OK);
}
