/* layout.h - what the probe leaves for the agent to read after a rank's death.
 *
 * It is a memfd named WORDS_NAME, which the probe creates as MPI_Init begins.
 * The agent keeps it open, and says so by a read lock on it. A rank can write
 * anything here: the agent trusts no length, time or text.
 *
 * Jobs outlive upgrades, so a released layout only changes with WORDS_VERSION.
 */
#ifndef PROBE_WORDS_LAYOUT_H
#define PROBE_WORDS_LAYOUT_H

#include <stdint.h>

#define WORDS_NAME "jobpulse-last-words"
#define WORDS_MAGIC UINT64_C(0x7364726f77706a) /* "jpwords" */
#define WORDS_VERSION 1

/* Set to 1 in a rank's environment, it promises that an agent is looking. */
#define WORDS_WATCHED "JOBPULSE_WATCHED"

enum {
    /* It has this descriptor unless that was taken, so one look tells the agent
     * whether a process is worth searching. */
    WORDS_DESCRIPTOR = 500,
    WORDS_REGISTERS = 33,
    WORDS_STACK_BYTES = 128 * 1024,
    WORDS_MAPS_BYTES = 256 * 1024,
};

enum words_kind {
    WORDS_SIGNAL = 1,
    WORDS_EXIT,
    WORDS_ABORT, /* MPI has been asked, or has decided, to end the job */
};

/* One thread at one time. Times are by CLOCK_MONOTONIC. */
struct words_moment {
    int64_t at_ns; /* written last; 0 if there is no such moment */
    int32_t kind;
    int32_t tid;
    int32_t signal;
    int32_t code;   /* si_code, or the code of the exit or the abort */
    int32_t sender; /* of a signal that a process sent */
    uint32_t stack_bytes;
    uint64_t registers[WORDS_REGISTERS]; /* in the order of a signal's frame */
    uint8_t stack[WORDS_STACK_BYTES];    /* from the stack pointer up */
};

struct words {
    uint64_t magic; /* written last */
    uint32_t version;
    uint32_t finalized;
    /* The latest request to end, such as SIGTERM, that went to a handler. */
    int64_t told_ns;
    int32_t told_signal;
    uint32_t handled_count; /* of faults, up to the one in handled */
    /* The thread whose handler for that fault has yet to start, or 0. It never
     * does if there is no room for it on the stack. */
    int32_t undelivered;
    uint32_t maps_bytes;
    struct words_moment handled; /* a recent fault that had a handler */
    struct words_moment last;    /* the end */
    /* The lines of /proc/self/maps for code, as of the later moment. */
    char maps[WORDS_MAPS_BYTES];
};

#endif
