/* arch.h - registers, system calls and instructions of the machine's
 * architecture. Each architecture has one file. */
#ifndef AGENT_ARCH_H
#define AGENT_ARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define ARCH_MAX_REGISTERS 32

struct registers {
    uint64_t pc;
    uint64_t value[ARCH_MAX_REGISTERS]; /* by DWARF number */
    uint64_t known;                     /* bit N: value[N] is known */
};

struct arch {
    unsigned sp; /* DWARF numbers */
    unsigned fp;
    uint64_t perf_mask; /* for sample_regs_user */
    uint64_t breakpoint_length;
};

extern const struct arch arch;

/* values holds one word for each bit of arch.perf_mask. */
void arch_registers_from_perf(const uint64_t *values,
                              struct registers *registers);

/* tid is in a ptrace stop. Returns 0, or -1 with errno set. */
int arch_registers_from_ptrace(pid_t tid, struct registers *registers);

/* The name of a system call in which a thread may block, or NULL. */
const char *arch_syscall_name(long number);

#endif
