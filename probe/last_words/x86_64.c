#include "probe/last_words/registers.h"

#if defined(__x86_64__)

uint64_t registers_save(const ucontext_t *context,
                        uint64_t saved[WORDS_REGISTERS])
{
    for (int i = 0; i <= REG_RIP; i++)
        saved[i] = (uint64_t)context->uc_mcontext.gregs[i];
    return saved[REG_RSP];
}

#endif
