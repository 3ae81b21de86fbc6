#include "agent/unwind/cfi.h"

#include <dwarf.h>

enum {
    MAX_VALUES = 16
};

/* Evaluates the DWARF expressions that compilers and assembly writers put in
 * unwinding rules. The first failure sticks. */
struct machine {
    const struct registers *frame;
    struct memory *memory;
    uint64_t cfa;
    uint64_t values[MAX_VALUES];
    size_t count;
    enum step status;
};

static uint64_t fail(struct machine *machine, enum step status)
{
    if (machine->status == STEP_MADE)
        machine->status = status;
    return 0;
}

static uint64_t pop(struct machine *machine)
{
    return machine->count ? machine->values[--machine->count]
                          : fail(machine, STEP_STUCK);
}

static uint64_t read_register(struct machine *machine, uint64_t number)
{
    /* x86-64 gives the instruction pointer the number after the others. */
    if (arch.link < 0 && number == 16)
        return machine->frame->pc;
    return registers_has(machine->frame, number) ? machine->frame->value[number]
                                                 : fail(machine, STEP_STUCK);
}

static uint64_t read_word(struct machine *machine, uint64_t address)
{
    uint64_t word;

    if (machine->status == STEP_MADE &&
        memory_word(machine->memory, address, &word))
        return word;
    return fail(machine, STEP_BROKEN);
}

static uint64_t combine(struct machine *machine, unsigned atom)
{
    uint64_t right = pop(machine);
    uint64_t left = pop(machine);

    switch (atom) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    default:
        return fail(machine, STEP_STUCK);
    }
}

static uint64_t operate(struct machine *machine, const Dwarf_Op *op)
{
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return op->atom - DW_OP_lit0;
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return op->number;
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return read_register(machine, op->atom - DW_OP_breg0) + op->number;
    switch (op->atom) {
    case DW_OP_bregx:
        return read_register(machine, op->number) + op->number2;
    case DW_OP_regx:
        return read_register(machine, op->number);
    case DW_OP_call_frame_cfa:
        return machine->cfa;
    case DW_OP_plus_uconst:
        return pop(machine) + op->number;
    case DW_OP_deref:
        return read_word(machine, pop(machine));
    case DW_OP_stack_value:
        return pop(machine);
    default:
        return combine(machine, op->atom);
    }
}

static uint64_t evaluate(struct machine *machine, const Dwarf_Op *ops,
                         size_t count)
{
    machine->count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value;

        if (ops[i].atom == DW_OP_drop) {
            pop(machine);
            continue;
        }
        value = operate(machine, &ops[i]);
        if (machine->count == MAX_VALUES)
            return fail(machine, STEP_STUCK);
        machine->values[machine->count++] = value;
    }
    return pop(machine);
}

/* The caller's value of a register. STEP_ROOT means that it has none. */
static uint64_t restore(struct machine *machine, Dwarf_Frame *rules,
                        unsigned number)
{
    Dwarf_Op room[3];
    Dwarf_Op *ops;
    size_t count;
    uint64_t value;

    machine->status = STEP_MADE;
    if (dwarf_frame_register(rules, (int)number, room, &ops, &count) < 0)
        return fail(machine, STEP_STUCK);
    if (count == 0) {
        /* libdw calls rbx undefined wherever the rules do not mention it. */
        if (ops && !(arch.callee_saved >> number & 1))
            return fail(machine, STEP_ROOT);
        return read_register(machine, number);
    }
    value = evaluate(machine, ops, count);
    if (ops[count - 1].atom == DW_OP_stack_value || ops[0].atom == DW_OP_regx)
        return value;
    /* In an epilogue the rules still name slots that have been popped. */
    if (value < machine->frame->value[arch.sp] &&
        arch.callee_saved >> number & 1)
        return read_register(machine, number);
    return read_word(machine, value);
}

enum step cfi_step(Dwarf_Frame *rules, const struct registers *frame,
                   struct memory *memory, struct registers *caller)
{
    struct machine machine = {.frame = frame, .memory = memory};
    int column = dwarf_frame_info(rules, NULL, NULL, NULL);
    struct registers next = {0};
    enum step found;
    Dwarf_Op *ops;
    size_t count;

    if (column < 0 || column >= ARCH_MAX_REGISTERS ||
        dwarf_frame_cfa(rules, &ops, &count) < 0)
        return STEP_STUCK;
    machine.cfa = evaluate(&machine, ops, count);
    found = machine.status;
    next.pc = arch_strip_address(restore(&machine, rules, (unsigned)column));
    if (found != STEP_MADE && machine.status != STEP_ROOT)
        return found;
    if (machine.status != STEP_MADE)
        return machine.status;
    for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++) {
        uint64_t value;

        if (!(arch.callee_saved >> i & 1))
            continue;
        value = restore(&machine, rules, i);
        if (machine.status == STEP_MADE)
            registers_set(&next, i, value);
    }
    registers_set(&next, arch.sp, machine.cfa);
    *caller = next;
    return STEP_MADE;
}

bool cfi_return_offset(Dwarf_Frame *rules, uint64_t *offset)
{
    struct registers frame = {.known = UINT64_C(1) << arch.sp};
    struct machine machine = {.frame = &frame};
    int column = dwarf_frame_info(rules, NULL, NULL, NULL);
    Dwarf_Op room[3];
    Dwarf_Op *ops;
    size_t count;

    /* Neither form reads memory. */
    if (column < 0 || dwarf_frame_cfa(rules, &ops, &count) < 0 || count != 1)
        return false;
    machine.cfa = evaluate(&machine, ops, count);
    if (dwarf_frame_register(rules, column, room, &ops, &count) < 0 ||
        ops != room || count == 0)
        return false;
    *offset = evaluate(&machine, ops, count);
    return machine.status == STEP_MADE;
}
