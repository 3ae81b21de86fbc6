/* walk.h - the machine's frames on one thread's stack, without names. */
#ifndef AGENT_WALK_H
#define AGENT_WALK_H

#include "agent/unwind/cursor.h"

struct raw_frame {
    uint64_t address;
    uint64_t instruction; /* see cursor_instruction() */
    uint64_t sp;
    uint64_t saved; /* a hash of the registers that calls preserve */
    bool guessed;
    bool signal;
};

struct walk {
    const char *call;         /* that the first frame is making, or NULL */
    struct raw_frame *frames; /* innermost first; at least one */
    size_t count;
    bool complete;
    /* Something did not add up, as happens when the maps are out of date. */
    bool puzzled;
};

struct walk walk_stack(struct cursor cursor, struct arena *arena);

#endif
