#include "agent/unwind/cursor.h"

#include "agent/unwind/calls.h"
#include "common/stack/names.h"

enum {
    TRAMPOLINE_BYTES = 16
};

uint64_t cursor_sp(const struct cursor *cursor)
{
    return cursor->registers.value[arch.sp];
}

uint64_t cursor_instruction(const struct cursor *cursor)
{
    return cursor->registers.pc - !cursor->interrupted;
}

static bool is_trampoline(struct process *process, uint64_t address)
{
    return arch_is_signal_return(
        process_code_at(process, address, TRAMPOLINE_BYTES));
}

bool cursor_at_signal(const struct cursor *cursor)
{
    return is_trampoline(cursor->process, cursor->registers.pc);
}

/* Not every trampoline has unwinding rules, but the kernel's layout is fixed.
 */
static enum step leave_signal(struct cursor *cursor)
{
    uint64_t words[ARCH_SIGNAL_WORDS];

    if (memory_read(cursor->memory, cursor_sp(cursor) + arch_signal_offset,
                    words, sizeof(words)) != sizeof(words))
        return STEP_BROKEN;
    arch_registers_from_signal(words, &cursor->registers);
    cursor->interrupted = true;
    return STEP_MADE;
}

static bool is_return_address(struct process *process, uint64_t address)
{
    const struct mapping *mapping = process_mapping(process, address - 1);

    /* Code that was generated at run time cannot be checked. */
    if (mapping && !mapping->module)
        return true;
    return calls_precede(process, address) || is_trampoline(process, address);
}

/* For start-up code that has no rules, such as the dynamic loader's. */
static bool is_first_frame(struct process *process, uint64_t address)
{
    const struct mapping *mapping = process_mapping(process, address);
    const struct symbol *symbol = process_symbol(process, address);

    if (symbol)
        return names_function_role(symbol->name) == FUNCTION_STARTS;
    return mapping && mapping->module && mapping->layer == PB__LAYER__SYSTEM &&
           module_is_entry(mapping->module, address - mapping->bias);
}

enum step cursor_step(struct cursor *cursor)
{
    uint64_t address = cursor_instruction(cursor);
    struct registers caller;
    Dwarf_Frame *rules;
    enum step step;

    if (cursor_at_signal(cursor))
        return leave_signal(cursor);
    rules = process_rules(cursor->process, address);
    if (!rules)
        return is_first_frame(cursor->process, address) ? STEP_ROOT
                                                        : STEP_STUCK;
    step = cfi_step(rules, &cursor->registers, cursor->memory, &caller);
    if (step != STEP_MADE)
        return step;
    /* Only a function that has called nothing can do without stack. */
    if (caller.value[arch.sp] < cursor_sp(cursor) ||
        (caller.value[arch.sp] == cursor_sp(cursor) && !cursor->interrupted) ||
        !is_return_address(cursor->process, caller.pc))
        return STEP_BROKEN;
    cursor->registers = caller;
    cursor->interrupted = false;
    return STEP_MADE;
}
