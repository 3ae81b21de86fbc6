/* jobpulse-pmix - reads one launcher's process table for the agent, and leaves.
 *
 * Dying in the handshake would crash the launcher, so no signal but SIGKILL
 * ends it. Staying would keep the launcher from exiting, and libpmix can wait
 * for ever, so one thread makes the visit while the first keeps the time. */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "agent/pmix/launcher.h"
#include "agent/pmix/tool/endpoint.h"
#include "agent/pmix/tool/session.h"
#include "agent/worker/packet.h"
#include "common/base/clock.h"
#include "common/procfs.h"

enum {
    PACKET_TIMEOUT_MS = 60000,
    TICK_MS = 20,
    /* Once connected, and counting only while the launcher is awake. */
    PATIENCE_MS = 2000,
    STATUS_MISUSED = 2,
};

enum stage {
    CONNECTING,
    CONNECTED,
    GONE,
};

struct visit {
    const Pb__AttachRequest *request;
    int dir;      /* the launcher's in /proc */
    int rank_dir; /* and that of one of its ranks */
    struct arena *arena;
    Pb__AttachReply reply;
    struct error err;
    _Atomic enum stage stage;
};

/* The agent sends nothing more, so whatever wakes us is its hanging up. */
static bool agent_has_left(void)
{
    struct pollfd agent = {.fd = PACKET_WORKER_FD, .events = POLLIN};

    return poll(&agent, 1, 0) > 0;
}

static bool rank_lives(const struct visit *visit)
{
    struct proc_stat stat;

    return procfs_stat(visit->rank_dir, 0, &stat) == 0 && !procfs_exited(&stat);
}

static int read_table(struct visit *visit)
{
    const Pb__AttachRequest *request = visit->request;
    struct error *err = &visit->err;
    const char *uri = endpoint_find(visit->dir, request, visit->arena, err);

    if (!uri)
        return -1;
    if (!endpoint_claim(request))
        return error_set(err, "another helper is attached to it");
    if (!launcher_is_awake(visit->dir) || !rank_lives(visit) ||
        agent_has_left())
        return error_set(err, "it is stopped, or its job is over");
    if (session_open(uri, err) < 0)
        return -1;
    visit->stage = CONNECTED;
    /* A query deadlocks a launcher that is shutting down. One whose rank has
     * outlived the handshake knows of us, and will wait. */
    if (rank_lives(visit))
        session_read_table(request, &visit->reply, visit->arena);
    session_close();
    return 0;
}

static void *make_visit(void *argument)
{
    struct visit *visit = argument;

    if (read_table(visit) < 0)
        visit->reply.refusal = visit->err.text;
    visit->stage = GONE;
    return NULL;
}

static bool launcher_lives(const struct visit *visit)
{
    struct proc_stat stat;

    return procfs_stat(visit->dir, 0, &stat) == 0 && !procfs_exited(&stat) &&
           stat.start_ticks == visit->request->start_ticks;
}

/* Returns whether the visit has come to its end. */
static bool await_visit(const struct visit *visit)
{
    int waited_ms = 0;

    while (visit->stage != GONE && waited_ms < PATIENCE_MS &&
           launcher_lives(visit)) {
        poll(NULL, 0, TICK_MS);
        if (visit->stage == CONNECTED && launcher_is_awake(visit->dir))
            waited_ms += TICK_MS;
    }
    return visit->stage == GONE;
}

static int serve(struct visit *visit)
{
    pthread_t visitor;

    visit->request =
        packet_receive(PACKET_WORKER_FD, &pb__attach_request__descriptor, NULL,
                       clock_now_ms() + PACKET_TIMEOUT_MS, visit->arena);
    if (!visit->request)
        return -1;
    visit->dir = procfs_open((pid_t)visit->request->launcher);
    visit->rank_dir = procfs_open((pid_t)visit->request->rank_pid);
    if (!launcher_lives(visit) ||
        pthread_create(&visitor, NULL, make_visit, visit) != 0)
        return -1;
    pthread_detach(visitor);
    if (!await_visit(visit))
        return -1;
    return packet_send(PACKET_WORKER_FD, &visit->reply.base,
                       (struct packet_fds){-1, -1},
                       clock_now_ms() + PACKET_TIMEOUT_MS, visit->arena);
}

int main(int argc, char **argv)
{
    struct visit visit = {.reply = PB__ATTACH_REPLY__INIT};
    sigset_t all;

    if (argc != 2 || strcmp(argv[1], "--worker") != 0) {
        fputs("jobpulse-pmix: only jobpulse-agent starts this program\n",
              stderr);
        return STATUS_MISUSED;
    }
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_NAME, "jobpulse-pmix");
    visit.arena = arena_create();
    /* No exit handlers: the other thread may still be inside libpmix. */
    _exit(serve(&visit) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}
