/* filecall.h - the system calls that may wait for storage, and where their
 * arguments name the file. */
#ifndef AGENT_FILECALL_H
#define AGENT_FILECALL_H

#include "common/procfs.h"

#define FILECALL_NONE (-1)

/* Indexes of arguments, or FILECALL_NONE. With both, fd is the directory that
 * path starts from. With neither, the arguments no longer tell. */
struct filecall {
    int fd;
    int path;
};

/* NULL if the call is about no file. */
const struct filecall *filecall_of(const struct proc_syscall *call);

/* "POSIX", "OFDLCK" or "FLOCK", as in /proc/locks, if call waits for a lock. */
const char *filecall_lock(const struct proc_syscall *call);

/* Whether an absolute path, or a descriptor's target, may lie on storage. */
bool filecall_is_stored(const char *path);

#endif
