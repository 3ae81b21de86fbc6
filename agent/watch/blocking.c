#include "agent/watch/blocking.h"

#include <string.h>

#include "agent/arch/arch.h"
#include "agent/storage/filecall.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

#define FUTEX_TIMEOUT_ARGUMENT 3

/* A FIFO's path looks like any file's, and stat() may block. The kernel
 * function in which a thread sleeps tells them apart. */
static bool waits_for_no_storage(int dir, pid_t tid)
{
    static const char *const parts[] = {
        "pipe_",        "fifo_",     "wait_for_partner", "tty_",
        "wait_woken",   "userfault", "freezer",          "refrigerator",
        "kernel_clone", "do_fork",
    };
    char wchan[128];

    if (procfs_read(dir, tid, "wchan", wchan, sizeof(wchan)) < 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strstr(wchan, parts[i]))
            return true;
    }
    return false;
}

static bool is_about_file(int dir, const struct proc_syscall *call)
{
    const struct filecall *file = filecall_of(call);
    char target[16];

    if (!file || file->fd == FILECALL_NONE || file->path != FILECALL_NONE)
        return file != NULL;
    return procfs_descriptor(dir, (int)call->arguments[file->fd], target,
                             sizeof(target)) == 0 &&
           filecall_is_stored(target);
}

enum blocking blocking_of(int dir, pid_t tid, char state,
                          const struct proc_syscall *call)
{
    const char *name = arch_syscall_name(call->number);

    if (call->running || (call->number < 0 && state != 'D' && state != 'S'))
        return BLOCKING_NONE;
    if (text_equal(name, "futex"))
        return call->arguments[FUTEX_TIMEOUT_ARGUMENT] ? BLOCKING_ASLEEP
                                                       : BLOCKING_PARKED;
    if (text_equal(name, "pause") || text_equal(name, "rt_sigsuspend") ||
        text_equal(name, "rt_sigtimedwait"))
        return BLOCKING_PARKED;
    /* FUSE and NFS sleep in state S, even in a page fault. */
    if ((state == 'D' || call->number < 0 || is_about_file(dir, call)) &&
        !waits_for_no_storage(dir, tid))
        return BLOCKING_FILE;
    return BLOCKING_ASLEEP;
}
