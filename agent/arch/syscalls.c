/* The C library's headers give each architecture's numbers. */
#include "agent/arch/arch.h"

#include <sys/syscall.h>

#include "common/base/alloc.h"

/* clang-format off */
#define CALL(name) {SYS_##name, #name}

static const struct {
    long number;
    const char *name;
} calls[] = {
    CALL(read), CALL(write), CALL(readv), CALL(writev), CALL(pread64),
    CALL(pwrite64), CALL(preadv), CALL(pwritev), CALL(preadv2), CALL(pwritev2),
    CALL(sendfile), CALL(splice), CALL(copy_file_range), CALL(io_getevents),
    CALL(io_submit), CALL(openat), CALL(close), CALL(lseek), CALL(fsync),
    CALL(fdatasync), CALL(sync), CALL(syncfs), CALL(sync_file_range),
    CALL(msync), CALL(fallocate), CALL(truncate), CALL(ftruncate), CALL(flock),
    CALL(fcntl), CALL(ioctl), CALL(fstat), CALL(newfstatat), CALL(statx),
    CALL(statfs), CALL(fstatfs), CALL(faccessat), CALL(getdents64),
    CALL(readlinkat), CALL(mkdirat), CALL(unlinkat), CALL(renameat),
    CALL(renameat2), CALL(linkat), CALL(symlinkat), CALL(chdir), CALL(mmap),
    CALL(munmap), CALL(execve), CALL(clone), CALL(wait4), CALL(waitid),
    CALL(futex), CALL(nanosleep), CALL(clock_nanosleep), CALL(sched_yield),
    CALL(restart_syscall), CALL(rt_sigsuspend), CALL(rt_sigtimedwait),
    CALL(ppoll), CALL(pselect6), CALL(epoll_pwait), CALL(accept),
    CALL(accept4), CALL(connect), CALL(recvfrom), CALL(recvmsg),
    CALL(recvmmsg), CALL(sendto), CALL(sendmsg), CALL(sendmmsg), CALL(semop),
    CALL(semtimedop), CALL(msgrcv), CALL(msgsnd), CALL(mq_timedreceive),
    CALL(mq_timedsend), CALL(process_vm_readv), CALL(process_vm_writev),
    CALL(fchmod), CALL(fchmodat), CALL(fchown), CALL(fchownat), CALL(utimensat),
#ifdef SYS_open /* Newer architectures have none of these. */
    CALL(open), CALL(creat), CALL(stat), CALL(lstat), CALL(access),
    CALL(getdents), CALL(readlink), CALL(mkdir), CALL(rmdir), CALL(unlink),
    CALL(rename), CALL(link), CALL(symlink), CALL(vfork), CALL(pause),
    CALL(poll), CALL(select), CALL(epoll_wait), CALL(chmod),
#endif
    /* Newer than the oldest headers, and the same on each architecture. */
    {426, "io_uring_enter"}, {435, "clone3"}, {437, "openat2"},
    {439, "faccessat2"}, {441, "epoll_pwait2"}, {449, "futex_waitv"},
};
/* clang-format on */

const char *arch_syscall_name(long number)
{
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (calls[i].number == number)
            return calls[i].name;
    }
    return NULL;
}
