#include "probe/last_words/registers.h"

#if defined(__aarch64__)

enum {
    SP = 31,
    PC = 32,
};

uint64_t registers_save(const ucontext_t *context,
                        uint64_t saved[WORDS_REGISTERS])
{
    for (int i = 0; i < SP; i++)
        saved[i] = context->uc_mcontext.regs[i];
    saved[SP] = context->uc_mcontext.sp;
    saved[PC] = context->uc_mcontext.pc;
    return saved[SP];
}

#endif
