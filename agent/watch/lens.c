#include "agent/watch/lens.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/log.h"

enum {
    /* A large program on a slow file system needs longer than the first. */
    FIRST_TIMEOUT_MS = 3000,
    MAX_DOUBLINGS = 3,
    LINES_TIMEOUT_MS = 20000,
    SHUN_MS = 15000,
    BLIND_MS = 5000,
};

int subject_open(struct subject *subject, pid_t pid, uint64_t start_ticks)
{
    int cause;

    *subject = (struct subject){.pid = pid, .dir = procfs_open(pid)};
    subject->stat_fd = subject->dir < 0
                           ? -1
                           : openat(subject->dir, "stat", O_RDONLY | O_CLOEXEC);
    cause = subject->stat_fd < 0 ? errno : ESRCH;
    if (subject_refresh(subject) == 0 &&
        subject->stat.start_ticks == start_ticks)
        return 0;
    subject_close(subject);
    errno = cause;
    return -1;
}

int subject_refresh(struct subject *subject)
{
    struct proc_stat stat;

    if (procfs_stat_again(subject->stat_fd, &stat) < 0 || procfs_exited(&stat))
        return -1;
    /* An exiting process has no memory, but is still the same program. */
    if (stat.mapped_bytes == 0 && subject->stat.image)
        stat.image = subject->stat.image;
    subject->stat = stat;
    return 0;
}

void subject_close(struct subject *subject)
{
    if (subject->pid && subject->dir >= 0)
        close(subject->dir);
    if (subject->pid && subject->stat_fd >= 0)
        close(subject->stat_fd);
    *subject = (struct subject){0};
}

/* Single failures are routine, as processes end and exec. */
static void note_failure(struct lens *lens, const struct error *err)
{
    int64_t now_ms = clock_now_ms();

    log_debug("%s", err->text);
    if (lens->blind_since_ms == 0)
        lens->blind_since_ms = now_ms;
    if (lens->blind_since_ms < 0 || now_ms - lens->blind_since_ms < BLIND_MS)
        return;
    lens->blind_since_ms = -1;
    log_warning("a job's ranks cannot be read, so a hang would be missed: %s",
                err->text);
}

const Pb__WorkerReply *lens_ask(struct lens *lens, struct subject *subject,
                                Pb__Task task, Pb__UnwindRequest *unwind,
                                struct arena *arena)
{
    Pb__WorkerRequest request = PB__WORKER_REQUEST__INIT;
    bool lines = unwind && unwind->lines;
    const Pb__WorkerReply *reply;
    struct error err;

    if (clock_now_ms() < subject->shunned_until_ms)
        return NULL;
    request.task = task;
    request.pid = (uint32_t)subject->pid;
    request.identity = subject->stat.image;
    request.unwind = unwind;
    reply = worker_ask(lens->worker, &request,
                       lines ? LINES_TIMEOUT_MS
                             : FIRST_TIMEOUT_MS << lens->timeouts,
                       arena, &err);
    if (reply) {
        lens->blind_since_ms = -1;
        return reply;
    }
    if (errno == ETIMEDOUT && !lines) {
        subject->shunned_until_ms = clock_now_ms() + SHUN_MS;
        lens->timeouts += lens->timeouts < MAX_DOUBLINGS;
    }
    note_failure(lens, &err);
    return NULL;
}
