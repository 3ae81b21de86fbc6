/* blocking.h - what a thread that is not running waits for. */
#ifndef AGENT_BLOCKING_H
#define AGENT_BLOCKING_H

#include "common/procfs.h"

enum blocking {
    BLOCKING_NONE,   /* it runs, or was stopped while it ran */
    BLOCKING_PARKED, /* only another thread or a signal can wake it */
    BLOCKING_ASLEEP, /* a timer, a child or a descriptor can wake it */
    BLOCKING_FILE,   /* in file I/O */
};

/* dir is the process's /proc directory, and state the thread's letter. */
enum blocking blocking_of(int dir, pid_t tid, char state,
                          const struct proc_syscall *call);

#endif
