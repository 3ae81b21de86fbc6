/* cursor.h - a position on a thread's stack, and the exact step outwards. */
#ifndef AGENT_CURSOR_H
#define AGENT_CURSOR_H

#include "agent/unwind/cfi.h"
#include "agent/unwind/process.h"

struct cursor {
    struct process *process;
    struct memory *memory;
    struct registers registers; /* the stack pointer is always known */
    bool interrupted;           /* pc is no return address */
};

uint64_t cursor_sp(const struct cursor *cursor);

/* An address within the instruction that the frame is carrying out. */
uint64_t cursor_instruction(const struct cursor *cursor);

/* Whether the frame is the kernel's entry to a signal handler. */
bool cursor_at_signal(const struct cursor *cursor);

/* Moves to the caller on STEP_MADE, and otherwise not at all. */
enum step cursor_step(struct cursor *cursor);

#endif
