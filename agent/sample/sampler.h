/* sampler.h - registers and stacks of running threads, without stopping them.
 * A thread yields samples only while it runs in user space. */
#ifndef AGENT_SAMPLER_H
#define AGENT_SAMPLER_H

#include "agent/arch/arch.h"

#define SAMPLER_MAX_BURST 192

struct sample {
    struct registers registers;
    const uint8_t *stack; /* from the stack pointer up */
    size_t stack_bytes;
    /* From the probe: the MPI call that will return to pc. Else NULL. */
    const char *call;
};

struct sampling {
    const pid_t *tids;
    size_t thread_count;
    /* 0 takes one sample with its stack; more take that many without. */
    unsigned burst;
    int timeout_ms;
    /* index is into tids. sample lives until the call returns. */
    void (*on_sample)(void *owner, size_t index, const struct sample *sample);
    void *owner;
};

/* Returns when each thread has yielded its samples, or time has run out. */
void sampler_run(const struct sampling *sampling);

/* Tries it on the calling thread. If not, errno says why. */
bool sampler_works(void);

#endif
