#include "agent/storage/filecall.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "agent/arch/arch.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

static const struct {
    const char *names;
    struct filecall arguments;
} calls[] = {
    {" read write pread64 pwrite64 readv writev preadv pwritev preadv2 "
     "pwritev2 fsync fdatasync syncfs sync_file_range fallocate ftruncate "
     "flock fcntl lseek fstat fstatfs getdents getdents64 sendfile fchmod "
     "fchown ",
     {0, FILECALL_NONE}},
    {" copy_file_range ", {2, FILECALL_NONE}},
    {" open creat stat lstat access readlink mkdir rmdir unlink rename link "
     "truncate statfs chdir chmod ",
     {FILECALL_NONE, 0}},
    {" symlink ", {FILECALL_NONE, 1}},
    {" openat openat2 newfstatat statx faccessat faccessat2 readlinkat mkdirat "
     "unlinkat renameat renameat2 linkat fchmodat fchownat utimensat ",
     {0, 1}},
    {" symlinkat ", {1, 2}},
    /* The descriptor has left the table by the time that it waits. */
    {" close ", {FILECALL_NONE, FILECALL_NONE}},
};

const struct filecall *filecall_of(const struct proc_syscall *call)
{
    const char *name = arch_syscall_name(call->number);
    char word[40];

    if (!name)
        return NULL;
    snprintf(word, sizeof(word), " %s ", name);
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (strstr(calls[i].names, word))
            return &calls[i].arguments;
    }
    return NULL;
}

const char *filecall_lock(const struct proc_syscall *call)
{
    const char *name = arch_syscall_name(call->number);
    int command = (int)call->arguments[1];

    if (text_equal(name, "flock"))
        return command & (LOCK_NB | LOCK_UN) ? NULL : "FLOCK";
    if (!text_equal(name, "fcntl"))
        return NULL;
    if (command == F_OFD_SETLKW)
        return "OFDLCK";
    return command == F_SETLKW ? "POSIX" : NULL;
}

bool filecall_is_stored(const char *path)
{
    if (text_starts_with(path, "/dev/"))
        return text_starts_with(path, "/dev/shm/");
    return path[0] == '/' && !text_starts_with(path, "/proc/") &&
           !text_starts_with(path, "/sys/");
}
