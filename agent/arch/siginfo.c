#include "agent/arch/arch.h"

#include <signal.h>

#define MAX_FAULT_CODE 15

int arch_fault_in_siginfo(const uint64_t *words)
{
    /* The word includes si_errno, which is 0. */
    uint64_t number = words[0];
    int32_t code = (int32_t)(uint32_t)words[1];

    if (number != SIGSEGV && number != SIGBUS && number != SIGFPE &&
        number != SIGILL && number != SIGABRT)
        return 0;
    return code == SI_TKILL || code == SI_KERNEL ||
                   (code > 0 && code <= MAX_FAULT_CODE && number != SIGABRT)
               ? (int)number
               : 0;
}
