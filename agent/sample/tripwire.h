/* tripwire.h - a one-shot hardware breakpoint on one thread. It sends no
 * signal, and the kernel removes it if the agent dies. */
#ifndef AGENT_TRIPWIRE_H
#define AGENT_TRIPWIRE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Start from {0}, which is not armed. */
struct tripwire {
    uint64_t address; /* 0 unless armed */
    int fd;
};

/* wire must not be armed. Returns 0, or -1 with errno set: ENOSPC if the
 * thread's debug registers are taken. */
int tripwire_arm(struct tripwire *wire, pid_t tid, uint64_t address);

/* Whether the thread has run the instruction. A wire that has fired never
 * fires again, whatever the kernel says, so this disarms it. */
bool tripwire_fired(struct tripwire *wire);

void tripwire_disarm(struct tripwire *wire);

/* Tries one on the calling thread. If not, errno says why. */
bool tripwire_works(void);

#endif
