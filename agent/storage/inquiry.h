/* inquiry.h - why threads are blocked: their files, the storage's answer and
 * the holders of locks. One inquiry serves all the stalls of one report. */
#ifndef AGENT_INQUIRY_H
#define AGENT_INQUIRY_H

#include "agent/storage/locks.h"
#include "agent/storage/stall.h"
#include "agent/watch/sense.h"

/* Set the first five members, and leave the rest zero. */
struct inquiry {
    const struct scene *scene;
    struct worker *worker;
    struct arena *arena;
    int64_t deadline_ms; /* nothing that may take time begins after it */
    bool in_full;        /* also say where in the kernel a thread is */

    struct probe *probes; /* one for each file system so far */
    size_t probe_count;
    struct locks *locks;
};

/* The result lives in the inquiry's arena. NULL if the thread has gone, or
 * turns out not to wait for storage. */
Pb__Stall *inquire(struct inquiry *inquiry, struct stall *stall);

/* Sets where in the kernel a thread is. Only root may read its whole stack. */
void inquiry_add_kernel(int dir, pid_t tid, Pb__Stall *result,
                        struct arena *arena);

#endif
