#include "cli/run/process/child.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/run/process/tree.h"
#include "common/base/clock.h"

/* A job that lives this long after a request to end has ignored it. */
#define TEARDOWN_MS 60000

struct child {
    struct child_options options;
    pid_t command;
    pid_t shepherd;
    int socket; /* -1 without a shepherd */
    int status;
    int64_t told_to_end_ms; /* or -1 */
    struct event *signals, *notes;
};

/* A stopped shepherd would neither forward signals nor report the end. */
static void rouse_shepherd(const struct child *child)
{
    if (child->socket >= 0 && tree_is_stopped(child->shepherd))
        kill(child->shepherd, SIGCONT);
}

/* The signal is raised before the shepherd hears of it and acts after, so any
 * SIGCONT in between cancels it. */
static void stop_with_command(const struct child *child, int number)
{
    raise(number);
    shepherd_send(child->socket, NOTE_STOPPING, 0, 0);
    signals_deliver(number);
}

static void close_socket(struct child *child)
{
    if (child->socket < 0)
        return;
    event_free(child->notes);
    close(child->socket);
    child->socket = -1;
}

static void reap(struct child *child)
{
    pid_t pid;
    int status;

    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == child->command && child->status < 0)
            child->status = status;
        else
            child->options.on_reaped(child->options.owner, pid, status);
    }
}

/* Without a witness, only the terminal's signals are known to be the group's.
 * The command is our child by now, so its pid is safe. */
static void forward_directly(struct child *child, struct signal_event event)
{
    if (event.sender != 0 || event.number == SIGHUP)
        kill(child->command, event.number);
    if (signals_is_stop(event.number))
        stop_with_command(child, event.number);
}

static void forward(struct child *child, struct signal_event event)
{
    /* Our own, such as SIGPIPE, and the shepherd's SIGCONT are not the job's.
     */
    if (event.sender == getpid() ||
        (child->socket >= 0 && event.sender == child->shepherd))
        return;
    if (signals_is_end(event.number))
        child->told_to_end_ms = clock_now_ms();
    if (child->status >= 0)
        return;
    if (child->socket < 0) {
        forward_directly(child, event);
        return;
    }
    rouse_shepherd(child);
    shepherd_send(child->socket, NOTE_SIGNAL, event.number, event.sender);
}

static void read_signals(struct child *child)
{
    struct signal_event event;

    while (signals_read(child->options.signal_fd, &event)) {
        if (event.number == SIGCHLD)
            reap(child);
        else
            forward(child, event);
    }
}

static void on_signals(evutil_socket_t fd, short what, void *child)
{
    (void)fd;
    (void)what;
    read_signals(child);
}

static void on_notes(evutil_socket_t fd, short what, void *argument)
{
    struct child *child = argument;
    struct note note;
    int rc;

    if (what & EV_TIMEOUT)
        rouse_shepherd(child);
    while ((rc = shepherd_receive(fd, &note)) > 0) {
        /* Stopping would discard a SIGCONT that is still to be forwarded. */
        if (note.kind == NOTE_STOP)
            read_signals(child);
        if (note.kind == NOTE_ENDED)
            child->status = note.value;
        else if (note.kind == NOTE_STOP && tree_is_stopped(child->command))
            stop_with_command(child, note.value);
    }
    if (rc < 0)
        close_socket(child);
    if (rc < 0 && child->status < 0)
        child->options.on_shepherd_lost(child->options.owner);
    /* The signal that ended the command may be waiting here too. */
    read_signals(child);
}

struct child *child_create(struct event_base *base, const struct launch *launch,
                           const struct child_options *options)
{
    static const struct timeval rouse_interval = {.tv_sec = 1};
    struct child *child = xcalloc(1, sizeof(*child));

    *child = (struct child){
        .options = *options,
        .command = launch->command,
        .shepherd = launch->shepherd,
        .socket = launch->shepherd_fd,
        .status = -1,
        .told_to_end_ms = -1,
    };
    child->signals = xcheck(event_new(base, options->signal_fd,
                                      EV_READ | EV_PERSIST, on_signals, child));
    event_add(child->signals, NULL);
    if (child->socket >= 0) {
        child->notes = xcheck(event_new(base, child->socket,
                                        EV_READ | EV_PERSIST, on_notes, child));
        event_add(child->notes, &rouse_interval);
    }
    return child;
}

void child_destroy(struct child *child)
{
    close_socket(child);
    event_free(child->signals);
    free(child);
}

int child_status(const struct child *child)
{
    return child->status;
}

bool child_was_told_to_end(const struct child *child)
{
    if (WIFSIGNALED(child->status) && signals_is_end(WTERMSIG(child->status)))
        return true;
    return child->told_to_end_ms >= 0 &&
           clock_now_ms() - child->told_to_end_ms < TEARDOWN_MS;
}

static size_t signal_job(struct child *child, enum tree_reach reach, int number)
{
    size_t count = 0;

    if (child->socket >= 0)
        return tree_signal(child->shepherd, reach, number);
    if (child->status >= 0)
        return 0;
    if (reach == TREE_DESCENDANTS)
        count = tree_signal(child->command, reach, number);
    kill(child->command, number);
    return count + 1;
}

void child_terminate(struct child *child)
{
    signal_job(child, TREE_CHILDREN, SIGTERM);
    signal_job(child, TREE_CHILDREN, SIGCONT);
}

size_t child_signal_all(struct child *child, int number)
{
    return signal_job(child, TREE_DESCENDANTS, number);
}

void child_release(struct child *child)
{
    rouse_shepherd(child);
    close_socket(child);
}

bool child_is_released(const struct child *child)
{
    return !child->shepherd || waitpid(child->shepherd, NULL, WNOHANG) != 0;
}
