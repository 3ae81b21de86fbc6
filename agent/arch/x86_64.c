#include "agent/arch/arch.h"

#if defined(__x86_64__)

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/ucontext.h>
#include <sys/user.h>

#include "common/base/alloc.h"

/* clang-format off */
enum { /* DWARF numbers */
    RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP,
    R8, R9, R10, R11, R12, R13, R14, R15, RIP
};
/* clang-format on */

const struct arch arch = {
    .sp = RSP,
    .fp = RBP,
    .perf_mask = 0xff01ff, /* all but the flags and the segments */
    .breakpoint_length = sizeof(long),
    .link = -1,
    .callee_saved = 1 << RBX | 1 << RBP | 0xf << R12,
    .elf_machine = EM_X86_64,
    .code_alignment = 1,
};

const size_t arch_signal_offset = offsetof(ucontext_t, uc_mcontext.gregs);

static void fill(const uint64_t *values, const uint8_t order[RIP + 1],
                 struct registers *registers)
{
    *registers = (struct registers){0};
    for (size_t i = 0; i <= RIP; i++) {
        if (order[i] == RIP)
            registers->pc = values[i];
        else
            registers_set(registers, order[i], values[i]);
    }
}

void arch_registers_from_perf(const uint64_t *values,
                              struct registers *registers)
{
    static const uint8_t order[] = {RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP,
                                    R8,  R9,  R10, R11, R12, R13, R14, R15};

    fill(values, order, registers);
}

void arch_registers_from_signal(const uint64_t words[ARCH_SIGNAL_WORDS],
                                struct registers *registers)
{
    static const uint8_t order[] = {R8,  R9,  R10, R11, R12, R13, R14, R15, RDI,
                                    RSI, RBP, RBX, RDX, RAX, RCX, RSP, RIP};

    fill(words, order, registers);
}

int arch_handled_fault(const uint64_t words[ARCH_FAULT_WORDS])
{
    enum {
        SIGINFO_WORD = 38,     /* after the kernel's ucontext */
        RESUME_FLAG = 1 << 16, /* which the processor sets on a fault */
    };
    static const uint8_t by_trap[] = {
        [0] = SIGFPE,   [6] = SIGILL,  [12] = SIGBUS, [13] = SIGSEGV,
        [14] = SIGSEGV, [16] = SIGFPE, [17] = SIGBUS, [19] = SIGFPE,
    };
    const uint64_t *saved = words + arch_signal_offset / sizeof(*words);
    int told = arch_fault_in_siginfo(words + SIGINFO_WORD);
    uint64_t trap = saved[REG_TRAPNO];

    if (told || !(saved[REG_EFL] & RESUME_FLAG) || trap >= COUNT_OF(by_trap))
        return told;
    return by_trap[trap];
}

int arch_registers_from_ptrace(pid_t tid, struct registers *registers)
{
    struct user_regs_struct r;

    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) < 0)
        return -1;
    arch_registers_from_perf((uint64_t[]){r.rax, r.rbx, r.rcx, r.rdx, r.rsi,
                                          r.rdi, r.rbp, r.rsp, r.rip, r.r8,
                                          r.r9, r.r10, r.r11, r.r12, r.r13,
                                          r.r14, r.r15},
                             registers);
    return 0;
}

/* The kernel puts this result in place as a call begins. A thread that is
 * killed has left its call, with another. */
bool arch_asked_to_exit(const struct registers *registers, int *code)
{
    *code = (int)registers->value[RDI];
    return registers->value[RAX] == (uint64_t)-ENOSYS;
}

uint64_t arch_strip_address(uint64_t address)
{
    return address;
}

static uint64_t signed32(const uint8_t *bytes)
{
    int32_t value;

    memcpy(&value, bytes, sizeof(value));
    return (uint64_t)(int64_t)value;
}

static uint64_t signed8(uint8_t byte)
{
    return (uint64_t)(int64_t)(int8_t)byte;
}

/* Moves past prefix if code starts with it and has operand more bytes. */
static bool take(struct code *code, const char *prefix, size_t operand)
{
    size_t length = strlen(prefix);

    if (code->size < length + operand || memcmp(code->bytes, prefix, length))
        return false;
    code->bytes += length + operand;
    code->size -= length + operand;
    code->address += length + operand;
    return true;
}

#define ENDBR64 "\xf3\x0f\x1e\xfa"

/* The length of an instruction of one opcode byte, ModRM and what follows. */
static size_t modrm_length(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6;
    bool has_sib = mode != 3 && (modrm & 7) == 4;
    unsigned base = (has_sib ? sib : modrm) & 7;
    size_t length = has_sib ? 3 : 2;

    if (mode == 2 || (mode == 0 && base == 5))
        return length + 4;
    return length + (mode == 1);
}

bool arch_decode_call(struct code code, struct branch *call)
{
    const uint8_t *end = code.bytes + code.size;
    uint64_t next = code.address + code.size;

    if (code.size >= 6 && end[-6] == 0xff && end[-5] == 0x15) {
        *call = (struct branch){BRANCH_SLOT, next + signed32(end - 4)};
        return true;
    }
    /* A displacement of over 256 MiB is the end of another instruction. */
    if (code.size >= 5 && end[-5] == 0xe8 &&
        (end[-1] < 0x10 || end[-1] >= 0xf0)) {
        *call = (struct branch){BRANCH_DIRECT, next + signed32(end - 4)};
        return true;
    }
    for (size_t length = 2; length <= 7 && length <= code.size; length++) {
        const uint8_t *start = end - length;

        if (start[0] == 0xff && (start[1] >> 3 & 7) == 2 &&
            modrm_length(start[1], length > 2 ? start[2] : 0) == length) {
            *call = (struct branch){BRANCH_COMPUTED, 0};
            return true;
        }
    }
    *call = (struct branch){BRANCH_COMPUTED, 0};
    return code.size >= 5 && end[-5] == 0xe8;
}

bool arch_decode_jump(struct code code, struct branch *jump)
{
    const uint8_t *at = code.bytes;

    if (code.size >= 2 && at[0] == 0xeb)
        *jump = (struct branch){BRANCH_DIRECT, 2 + signed8(at[1])};
    else if (code.size >= 5 && at[0] == 0xe9)
        *jump = (struct branch){BRANCH_DIRECT, 5 + signed32(at + 1)};
    else if (code.size >= 6 && at[0] == 0x0f && at[1] >> 4 == 8)
        *jump = (struct branch){BRANCH_DIRECT, 6 + signed32(at + 2)};
    else if (code.size >= 6 && at[0] == 0xff && at[1] == 0x25)
        *jump = (struct branch){BRANCH_SLOT, 6 + signed32(at + 2)};
    else
        return false;
    jump->address += code.address;
    return true;
}

bool arch_decode_stub(struct code code, uint64_t *slot)
{
    take(&code, ENDBR64, 0);
    take(&code, "\x41\xbb", 4); /* mov $index, %r11d, from mold */
    take(&code, "\xf2", 0);     /* bnd */
    if (!take(&code, "\xff\x25", 4))
        return false;
    *slot = code.address + signed32(code.bytes - 4);
    return true;
}

bool arch_is_signal_return(struct code code)
{
    /* mov $SYS_rt_sigreturn, %rax; syscall */
    static const uint8_t trampoline[] = {0x48, 0xc7, 0xc0, 0x0f, 0,
                                         0,    0,    0x0f, 0x05};

    return code.size >= sizeof(trampoline) &&
           memcmp(code.bytes, trampoline, sizeof(trampoline)) == 0;
}

static bool take_push(struct code *code)
{
    static const char *const pushes[] = {
        "\x53", "\x55", "\x41\x54", "\x41\x55", "\x41\x56", "\x41\x57",
    };

    for (size_t i = 0; i < COUNT_OF(pushes); i++) {
        if (take(code, pushes[i], 0))
            return true;
    }
    return false;
}

uint64_t arch_least_frame(struct code code)
{
    uint64_t size = 0;

    take(&code, ENDBR64, 0);
    for (;;) {
        uint64_t more;

        if (take(&code, "\x48\x89\xe5", 0)) /* mov %rsp, %rbp */
            continue;
        if (take_push(&code))
            more = sizeof(uint64_t);
        else if (take(&code, "\x48\x83\xec", 1)) /* sub $n, %rsp */
            more = signed8(code.bytes[-1]);
        else if (take(&code, "\x48\x81\xec", 4))
            more = signed32(code.bytes - 4);
        else if (take(&code, "\x48\x83\xc4\x80", 0)) /* add $-128, %rsp */
            more = 128;
        else
            return size;
        if (more > INT32_MAX)
            return size;
        size += more;
    }
}

#endif
