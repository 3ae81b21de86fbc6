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
    int link;              /* where a call leaves its return address, or -1 */
    uint64_t callee_saved; /* bit N: a call preserves register N */
    unsigned elf_machine;
    unsigned code_alignment;
};

/* Where a call or a jump goes. */
struct branch {
    enum {
        BRANCH_DIRECT,   /* to address */
        BRANCH_SLOT,     /* to the pointer that is stored at address */
        BRANCH_COMPUTED, /* the instruction alone does not tell */
    } kind;
    uint64_t address;
};

/* Machine code, and the address at which its first byte runs. */
struct code {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
};

extern const struct arch arch;

/* values holds one word for each bit of arch.perf_mask. */
void arch_registers_from_perf(const uint64_t *values,
                              struct registers *registers);

/* tid is in a ptrace stop. Returns 0, or -1 with errno set. */
int arch_registers_from_ptrace(pid_t tid, struct registers *registers);

/* registers are those of a thread that is ending. Whether it asked for that, by
 * exit or exit_group, and with which code. */
bool arch_asked_to_exit(const struct registers *registers, int *code);

/* The name of a system call in which a thread may block, or NULL. */
const char *arch_syscall_name(long number);

/* A saved return address without its pointer authentication code. */
uint64_t arch_strip_address(uint64_t address);

/* Whether code ends with a call. */
bool arch_decode_call(struct code code, struct branch *call);

/* Whether code starts with a jump whose target it tells. */
bool arch_decode_jump(struct code code, struct branch *jump);

/* Whether code starts with a linker's stub that jumps through *slot. */
bool arch_decode_stub(struct code code, uint64_t *slot);

/* Whether code starts with the trampoline to which signal handlers return. */
bool arch_is_signal_return(struct code code);

/* In that trampoline, how far above the stack pointer the interrupted
 * registers lie, and how to read them. */
#define ARCH_SIGNAL_WORDS 33
extern const size_t arch_signal_offset;
void arch_registers_from_signal(const uint64_t words[ARCH_SIGNAL_WORDS],
                                struct registers *registers);

/* words lie at that trampoline's stack pointer. Returns the fault's signal that
 * is being handled, or 0 if it is another or the frame does not tell. */
#define ARCH_FAULT_WORDS 41
int arch_handled_fault(const uint64_t words[ARCH_FAULT_WORDS]);

/* For that function: the same from the start of a siginfo_t, which holds stale
 * bytes unless the handler has asked for it. */
int arch_fault_in_siginfo(const uint64_t *words);

/* code starts a function. While that function calls another, its own return
 * address lies at least this many bytes above the stack pointer. */
uint64_t arch_least_frame(struct code code);

static inline bool registers_has(const struct registers *registers,
                                 uint64_t number)
{
    return number < ARCH_MAX_REGISTERS && (registers->known >> number & 1);
}

static inline void registers_set(struct registers *registers, unsigned number,
                                 uint64_t value)
{
    registers->value[number] = value;
    registers->known |= UINT64_C(1) << number;
}

#endif
