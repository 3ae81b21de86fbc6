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

/* index is into the threads that were asked for. sample lives until the call
 * returns. */
typedef void sample_fn(void *owner, size_t index, const struct sample *sample);

struct sampling {
    const pid_t *tids;
    size_t thread_count;
    /* 0 takes one sample with its stack; more take that many without. */
    unsigned burst;
    int timeout_ms;
    sample_fn *on_sample;
    void *owner;
};

/* Returns when each thread has yielded its samples, or time has run out. */
void sampler_run(const struct sampling *sampling);

/* Tries it on the calling thread. If not, errno says why. */
bool sampler_works(void);

/* Samples one thread in the background, evenly over its CPU time. */
struct ticker;

/* It stops after most samples, each of which takes 8 KiB of locked memory. NULL
 * if the kernel refuses. End it with one of the next two. */
struct ticker *ticker_start(pid_t tid, uint64_t period_ns, unsigned most);

/* Delivers the samples. Returns how many periods the thread has run: one that
 * ended in the kernel has left no sample. */
unsigned ticker_finish(struct ticker *ticker, sample_fn *on_sample,
                       void *owner);

/* Accepts NULL. */
void ticker_cancel(struct ticker *ticker);

#endif
