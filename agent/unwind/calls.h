/* calls.h - where the calls and tail jumps in a process's code lead. */
#ifndef AGENT_CALLS_H
#define AGENT_CALLS_H

#include "agent/unwind/process.h"

/* Whether a call instruction ends just before address. */
bool calls_precede(struct process *process, uint64_t address);

/* The function that this call entered, past the linker's stubs, or 0. */
uint64_t calls_target(struct process *process, uint64_t return_address);

/* Whether the function at target is function, or jumps into it. */
bool calls_lead_to(struct process *process, uint64_t target,
                   struct extent function);

/* A function's way into MPI by tail calls. */
struct tail {
    uint64_t call; /* the MPI function; 0 unless there is exactly one */
    uint64_t jump; /* the function's own jump; 0 unless there is exactly one */
};

/* If call, a result of names_call(), is not NULL, only ways to it count. */
struct tail calls_tail(struct process *process, uint64_t function,
                       const char *call);

#endif
