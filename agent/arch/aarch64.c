#include "agent/arch/arch.h"

#if defined(__aarch64__)

#include <elf.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>
#include <sys/uio.h>
#include <sys/user.h>

enum {
    FP = 29,
    LR = 30,
    SP = 31,
    PC = 32,
    INSTRUCTION_BYTES = 4
};

const struct arch arch = {
    .sp = SP,
    .fp = FP,
    .perf_mask = (UINT64_C(1) << (PC + 1)) - 1,
    .breakpoint_length = INSTRUCTION_BYTES,
    .link = LR,
    .callee_saved = UINT64_C(0x7ff) << 19, /* x19 to x29 */
    .elf_machine = EM_AARCH64,
    .code_alignment = INSTRUCTION_BYTES,
};

const size_t arch_signal_offset =
    sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);

/* perf, ptrace and signal frames all hold x0 to x30, sp and pc, in order. */
void arch_registers_from_perf(const uint64_t *values,
                              struct registers *registers)
{
    *registers = (struct registers){.pc = values[PC]};
    for (unsigned i = 0; i < PC; i++)
        registers_set(registers, i, values[i]);
}

void arch_registers_from_signal(const uint64_t words[ARCH_SIGNAL_WORDS],
                                struct registers *registers)
{
    arch_registers_from_perf(words, registers);
}

int arch_handled_fault(const uint64_t words[ARCH_FAULT_WORDS])
{
    return arch_fault_in_siginfo(words);
}

int arch_registers_from_ptrace(pid_t tid, struct registers *registers)
{
    uint64_t values[sizeof(struct user_regs_struct) / sizeof(uint64_t)];
    struct iovec vector = {values, sizeof(values)};

    if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &vector) < 0)
        return -1;
    arch_registers_from_perf(values, registers);
    return 0;
}

bool arch_asked_to_exit(const struct registers *registers, int *code)
{
    uint64_t call = registers->value[8];

    *code = (int)registers->value[0];
    return call == SYS_exit || call == SYS_exit_group;
}

uint64_t arch_strip_address(uint64_t address)
{
    /* Code lies above 48 bits only if a program asks for that. */
    return address & ((UINT64_C(1) << 48) - 1);
}

/* Past the end it gives 0, which is no valid instruction. */
static uint32_t instruction(struct code code, size_t index)
{
    uint32_t word = 0;

    if (index < code.size / INSTRUCTION_BYTES)
        memcpy(&word, code.bytes + index * INSTRUCTION_BYTES, sizeof(word));
    return word;
}

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);

    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

static struct branch direct(uint32_t word, uint64_t address)
{
    return (struct branch){BRANCH_DIRECT,
                           address + sign_extend(word, 26) * INSTRUCTION_BYTES};
}

/* adrp xN, page; ldr xM, [xN, offset], where branch goes through xM. */
static bool decode_slot(struct code code, size_t index, uint32_t branch,
                        uint64_t *slot)
{
    uint32_t adrp = instruction(code, index);
    uint32_t ldr = instruction(code, index + 1);
    uint64_t page = (code.address + index * INSTRUCTION_BYTES) >> 12;

    if ((adrp & 0x9f000000) != 0x90000000 || (ldr & 0xffc00000) != 0xf9400000 ||
        (ldr >> 5 & 31) != (adrp & 31) || (branch >> 5 & 31) != (ldr & 31))
        return false;
    page += sign_extend((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);
    *slot = (page << 12) + (ldr >> 10 & 0xfff) * sizeof(uint64_t);
    return true;
}

static bool is_br(uint32_t word)
{
    return (word & 0xfffffc1f) == 0xd61f0000;
}

bool arch_decode_call(struct code code, struct branch *call)
{
    size_t count = code.size / INSTRUCTION_BYTES;
    uint32_t word = instruction(code, count - 1);

    if ((code.address | code.size) % INSTRUCTION_BYTES != 0)
        return false;
    if ((word & 0xfc000000) == 0x94000000) { /* bl */
        *call = direct(word, code.address + code.size - INSTRUCTION_BYTES);
        return true;
    }
    if ((word & 0xfefff000) != 0xd63f0000) /* blr and its signed forms */
        return false;
    *call = (struct branch){BRANCH_COMPUTED, 0};
    if (count >= 3 && decode_slot(code, count - 3, word, &call->address))
        call->kind = BRANCH_SLOT;
    return true;
}

bool arch_decode_jump(struct code code, struct branch *jump)
{
    if ((instruction(code, 0) & 0xfc000000) == 0x14000000) { /* b */
        *jump = direct(instruction(code, 0), code.address);
        return true;
    }
    jump->kind = BRANCH_SLOT;
    return is_br(instruction(code, 2)) &&
           decode_slot(code, 0, instruction(code, 2), &jump->address);
}

bool arch_decode_stub(struct code code, uint64_t *slot)
{
    size_t first = instruction(code, 0) == 0xd503245f; /* bti c */
    size_t last = first + 3;                           /* adrp, ldr, add, br */

    if (instruction(code, last) == 0xd503219f) /* autia1716 */
        last++;
    return is_br(instruction(code, last)) &&
           decode_slot(code, first, instruction(code, last), slot);
}

bool arch_is_signal_return(struct code code)
{
    /* mov x8, #SYS_rt_sigreturn; svc #0 */
    return instruction(code, 0) == 0xd2801168 &&
           instruction(code, 1) == 0xd4000001;
}

uint64_t arch_least_frame(struct code code)
{
    /* GCC saves the return address below the locals, whatever their size. */
    (void)code;
    return 0;
}

#endif
