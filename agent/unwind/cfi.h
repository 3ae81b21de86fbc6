/* cfi.h - from one frame to its caller, by the compiler's unwinding rules. */
#ifndef AGENT_CFI_H
#define AGENT_CFI_H

#include "agent/unwind/memory.h"

enum step {
    STEP_MADE,
    STEP_ROOT,   /* the frame has no caller */
    STEP_STUCK,  /* there are no rules, or they need an unknown register */
    STEP_BROKEN, /* they lead to memory that holds no frame */
};

/* Fills *caller only on STEP_MADE. */
enum step cfi_step(Dwarf_Frame *rules, const struct registers *frame,
                   struct memory *memory, struct registers *caller);

/* Finds how far above the stack pointer the return address is saved, if that
 * is fixed. */
bool cfi_return_offset(Dwarf_Frame *rules, uint64_t *offset);

#endif
