#include "agent/worker/opening.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "agent/proc/errand.h"
#include "common/base/alloc.h"

/* The kernel makes root the owner of the memory of a process that its own user
 * may not read. Asking after the open as well catches a set-id exec between. */
static struct packet_fds open_process(uint32_t pid, uid_t uid, bool with_memory,
                                      gid_t *gid)
{
    struct packet_fds fds = {-1, -1};
    struct stat status;
    char path[32];

    snprintf(path, sizeof(path), "/proc/%u", pid);
    fds.proc = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fds.proc < 0)
        return fds;
    if (with_memory)
        fds.memory = openat(fds.proc, "mem", O_RDONLY | O_CLOEXEC);
    if ((fds.memory >= 0 &&
         (fstat(fds.memory, &status) < 0 || status.st_uid != uid)) ||
        fstatat(fds.proc, "mem", &status, 0) < 0 || status.st_uid != uid ||
        fstat(fds.proc, &status) < 0 || status.st_uid != uid)
        packet_fds_close(&fds);
    else
        *gid = status.st_gid;
    return fds;
}

static void run_opening(void *task)
{
    struct opening *opening = task;

    opening->fds =
        open_process(opening->pid, opening->uid, true, &opening->gid);
}

static void discard_opening(void *task)
{
    packet_fds_close(&((struct opening *)task)->fds);
    free(task);
}

void opening_without_memory(struct opening *opening)
{
    opening->fds =
        open_process(opening->pid, opening->uid, false, &opening->gid);
}

/* Opening the memory waits for an exec, which may wait for a file system. */
int opening_with_memory(struct opening *opening, int timeout_ms)
{
    struct opening *task = xcalloc(1, sizeof(*task));

    *task = *opening;
    if (errand_run_routine(run_opening, discard_opening, task, timeout_ms) < 0)
        return -1;
    *opening = *task;
    free(task);
    return 0;
}
