#include "agent/worker/worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/worker/corpses.h"
#include "agent/worker/opening.h"
#include "agent/worker/packet.h"
#include "agent/worker/reply.h"
#include "agent/worker/spawn.h"
#include "common/base/clock.h"
#include "common/procfs.h"
#include "common/wire/codec.h"

enum {
    MAX_STUCK = 4,
    /* For a packet that the other side is ready for. */
    PACKET_TIMEOUT_MS = 100,
    /* For a killed worker that no file system holds. */
    DYING_MS = 200,
    REOPEN_MS = 20,
    GRACE_STEP_MS = 100,
};

struct worker {
    char *program;
    uid_t uid;
    gid_t gid; /* of the running process, if it is another user's */
    pid_t pid; /* 0 while none runs */
    int channel;
    int grace_ms;
    /* The process last asked about. Its stacks come several in a row. */
    struct opening opened;
    uint64_t opened_identity;
    int64_t opened_ms;
};

/* Whether a process runs, after noticing one that has ended by itself. */
static bool is_running(struct worker *worker)
{
    if (worker->pid && waitpid(worker->pid, NULL, WNOHANG) != 0) {
        close(worker->channel);
        worker->pid = 0;
    }
    return worker->pid != 0;
}

static void stop(struct worker *worker)
{
    if (!is_running(worker))
        return;
    kill(worker->pid, SIGKILL);
    close(worker->channel);
    corpses_add(worker->pid, worker);
    worker->pid = 0;
}

struct worker *worker_create(const char *program, uid_t uid)
{
    struct worker *worker = xcalloc(1, sizeof(*worker));

    worker->program = xstrdup(program);
    worker->uid = uid;
    worker->opened.fds = (struct packet_fds){-1, -1};
    return worker;
}

void worker_destroy(struct worker *worker)
{
    int64_t deadline_ms = clock_now_ms() + DYING_MS;

    if (!worker)
        return;
    stop(worker);
    /* Else an agent that exits leaves it to whoever adopts orphans. */
    while (corpses_reap(worker) > 0 && clock_now_ms() < deadline_ms)
        poll(NULL, 0, 1);
    corpses_disown(worker);
    packet_fds_close(&worker->opened.fds);
    free(worker->program);
    free(worker);
}

/* Into worker->opened. Returns -1 if time ran out. */
static int open_for(struct worker *worker, const Pb__WorkerRequest *request,
                    int timeout_ms)
{
    struct opening *opened = &worker->opened;

    if (request->task == PB__TASK__UNWIND && opened->fds.memory >= 0 &&
        opened->pid == request->pid &&
        worker->opened_identity == request->identity &&
        clock_now_ms() - worker->opened_ms < REOPEN_MS)
        return 0;
    packet_fds_close(&opened->fds);
    *opened =
        (struct opening){request->pid, worker->uid, worker->gid, {-1, -1}};
    worker->opened_identity = request->identity;
    worker->opened_ms = clock_now_ms();
    if (request->task != PB__TASK__FILES)
        return opening_with_memory(opened, timeout_ms);
    opening_without_memory(opened);
    return 0;
}

static int start(struct worker *worker, int proc, struct arena *arena,
                 struct error *err)
{
    bool switching = worker->uid != geteuid();
    struct credentials user = {0};
    pid_t pid;

    if (proc < 0) {
        errno = ESRCH;
        return error_set(err, "it has ended, or user %u may not read it",
                         worker->uid);
    }
    if (corpses_reap(worker) >= MAX_STUCK) {
        errno = EBUSY;
        return error_set(err,
                         "%d workers are stuck, most likely in a file system",
                         MAX_STUCK);
    }
    if (switching &&
        spawn_read_credentials(proc, worker->uid, &user, arena) < 0)
        return error_set(err, "reading its groups: %s", strerror(errno));
    pid = spawn_worker(worker->program, switching ? &user : NULL,
                       &worker->channel);
    if (pid < 0)
        return error_set(err, "starting %s: %s", worker->program,
                         strerror(errno));
    worker->pid = pid;
    worker->gid = user.gid;
    return 0;
}

static void give_up(struct worker *worker, int timeout_ms, struct error *err)
{
    int cause = errno;

    if (cause == ETIMEDOUT)
        error_set(err, "the worker gave no answer in %d ms", timeout_ms);
    else if (cause == EPIPE)
        error_set(err, "the worker ended without an answer");
    else
        error_set(err, "running %s as a worker: %s", worker->program,
                  strerror(cause));
    stop(worker);
    errno = cause;
}

static int send_request(struct worker *worker, const Pb__WorkerRequest *request,
                        struct opening *opening, int timeout_ms,
                        struct arena *arena, struct error *err)
{
    int64_t deadline_ms = clock_now_ms() + timeout_ms;

    /* The kernel shows mappings only to a reader with the same group. */
    if (worker->uid != geteuid() && opening->gid != worker->gid)
        stop(worker);
    corpses_reap(worker);
    if (!is_running(worker) && start(worker, opening->fds.proc, arena, err) < 0)
        return -1;
    /* A process that could not start has left the reason behind. */
    if (packet_send(worker->channel, &request->base, opening->fds, deadline_ms,
                    arena) == 0 ||
        errno == EPIPE)
        return 0;
    give_up(worker, timeout_ms, err);
    return -1;
}

void worker_set_grace(struct worker *worker, int grace_ms)
{
    worker->grace_ms = grace_ms;
}

/* Waits for a reply to begin. Returns the deadline, put off by the grace. */
static int64_t extend(struct worker *worker, int64_t deadline_ms)
{
    int64_t last_ms = deadline_ms + worker->grace_ms;
    struct proc_stat stat;

    while (deadline_ms < last_ms) {
        int64_t left_ms = deadline_ms - clock_now_ms();

        if (worker_wait(worker, left_ms > 0 ? (int)left_ms : 0))
            return last_ms;
        if (procfs_stat_of(worker->pid, &stat) < 0 || stat.state != 'R')
            break;
        deadline_ms += GRACE_STEP_MS;
    }
    return deadline_ms;
}

static const Pb__WorkerReply *receive(struct worker *worker, Pb__Task task,
                                      int64_t began_ms, int timeout_ms,
                                      struct arena *arena, struct error *err)
{
    /* Callers keep replies, so what the checks cut off must not stay there. */
    struct arena *scratch = arena_create();
    Pb__WorkerReply *reply =
        packet_receive(worker->channel, &pb__worker_reply__descriptor, NULL,
                       extend(worker, began_ms + timeout_ms), scratch);
    int cause;

    if (reply && !reply_validate(reply, task)) {
        errno = EBADMSG;
        reply = NULL;
    }
    if (!reply) {
        give_up(worker, timeout_ms, err);
    } else if (reply->error) {
        error_set(err, "%s", reply->error);
        errno = EIO;
        reply = NULL;
    } else {
        reply = codec_copy(arena, &reply->base);
    }
    cause = errno;
    arena_destroy(scratch);
    errno = cause;
    return reply;
}

const Pb__WorkerReply *worker_ask(struct worker *worker,
                                  const Pb__WorkerRequest *request,
                                  int timeout_ms, struct arena *arena,
                                  struct error *err)
{
    int64_t began_ms = clock_now_ms();
    struct opening *opening = &worker->opened;
    const Pb__WorkerReply *reply = NULL;
    int cause;

    if (open_for(worker, request, timeout_ms) < 0) {
        error_set(err, "its memory did not open in %d ms", timeout_ms);
        errno = ETIMEDOUT;
    } else if (send_request(worker, request, opening,
                            timeout_ms - (int)(clock_now_ms() - began_ms),
                            arena, err) == 0) {
        reply =
            receive(worker, request->task, began_ms, timeout_ms, arena, err);
    }
    cause = errno == EIO && opening->fds.proc < 0 ? ESRCH : errno;
    if (!reply || request->task != PB__TASK__UNWIND)
        packet_fds_close(&opening->fds);
    if (!reply && err)
        error_set(err, "examining process %u: %s", request->pid, err->text);
    errno = cause;
    return reply;
}

int worker_post(struct worker *worker, const Pb__WorkerRequest *request,
                struct arena *arena, struct error *err)
{
    struct opening opening = {request->pid, worker->uid, worker->gid, {-1, -1}};
    int cause;
    int rc;

    opening_without_memory(&opening);
    rc = send_request(worker, request, &opening, PACKET_TIMEOUT_MS, arena, err);
    cause = errno;
    packet_fds_close(&opening.fds);
    errno = cause;
    return rc;
}

bool worker_wait(struct worker *worker, int timeout_ms)
{
    struct pollfd channel = {.fd = worker->channel, .events = POLLIN};

    return poll(&channel, 1, timeout_ms) > 0;
}

const Pb__WorkerReply *worker_collect(struct worker *worker, Pb__Task task,
                                      struct arena *arena, struct error *err)
{
    return receive(worker, task, clock_now_ms(), PACKET_TIMEOUT_MS, arena, err);
}
