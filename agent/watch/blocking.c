#include "agent/watch/blocking.h"

#include <stdio.h>
#include <string.h>

#include "agent/arch/arch.h"
#include "common/base/text.h"

#define FUTEX_TIMEOUT_ARGUMENT 3

static bool is_one_of(const char *name, const char *list)
{
    char word[40];

    snprintf(word, sizeof(word), " %s ", name ? name : "?");
    return strstr(list, word) != NULL;
}

static bool is_file(int dir, uint64_t fd)
{
    char target[8];

    return procfs_descriptor(dir, (int)fd, target, sizeof(target)) == 0 &&
           target[0] == '/' && !text_starts_with(target, "/dev/");
}

enum blocking blocking_of(int dir, char state, const struct proc_syscall *call)
{
    const char *name = arch_syscall_name(call->number);

    if (call->running || (call->number < 0 && state != 'D'))
        return BLOCKING_NONE;
    if (is_one_of(name, " futex "))
        return call->arguments[FUTEX_TIMEOUT_ARGUMENT] ? BLOCKING_ASLEEP
                                                       : BLOCKING_PARKED;
    if (is_one_of(name, " pause rt_sigsuspend rt_sigtimedwait "))
        return BLOCKING_PARKED;
    if (state == 'D' ||
        (is_one_of(name, " read write pread64 pwrite64 readv writev preadv "
                         "pwritev fsync fdatasync fcntl flock ") &&
         is_file(dir, call->arguments[0])))
        return BLOCKING_FILE;
    return BLOCKING_ASLEEP;
}
