#include "agent/unwind/calls.h"

#include <string.h>

#include "agent/unwind/memory.h"
#include "common/stack/names.h"

enum {
    CALL_BYTES = 12,
    STUB_BYTES = 24,
    /* How far tail calls are followed, and how much code is searched. */
    MAX_TAIL_DEPTH = 3,
    TAIL_BUDGET_BYTES = 32768,
    LEAD_BUDGET_BYTES = 2048
};

static bool decode_call(struct process *process, uint64_t address,
                        struct branch *call)
{
    return arch_decode_call(process_code_before(process, address, CALL_BYTES),
                            call);
}

bool calls_precede(struct process *process, uint64_t address)
{
    struct branch call;

    return decode_call(process, address, &call);
}

/* Code at from reads a pointer from slot, which must be in its own module. */
static uint64_t read_slot(struct process *process, uint64_t from, uint64_t slot)
{
    const struct mapping *mapping = process_mapping(process, from);
    uint64_t target;

    if (!mapping || !mapping->module ||
        !module_covers(mapping->module, slot - mapping->bias) ||
        !memory_peek(process->memory, slot, &target, sizeof(target)))
        return 0;
    return target;
}

static uint64_t follow(struct process *process, uint64_t from,
                       struct branch branch)
{
    uint64_t target = branch.address;
    uint64_t slot;

    if (branch.kind == BRANCH_COMPUTED)
        return 0;
    if (branch.kind == BRANCH_SLOT)
        target = read_slot(process, from, branch.address);
    /* A function that only jumps on looks like a stub, but has a name. */
    if (arch_decode_stub(process_code_at(process, target, STUB_BYTES), &slot) &&
        !process_symbol(process, target))
        target = read_slot(process, target, slot);
    return maps_code(&process->maps, target) ? target : 0;
}

uint64_t calls_target(struct process *process, uint64_t return_address)
{
    struct branch call;

    return decode_call(process, return_address, &call)
               ? follow(process, return_address - 1, call)
               : 0;
}

/* The jumps that leave one function. */
struct exits {
    struct process *process;
    struct extent function;
    struct code rest;
    uint64_t jump;
    uint64_t target;
};

/* There are none if the function is larger than what is left of *budget. */
static struct exits exits_of(struct process *process, uint64_t start,
                             uint64_t *budget)
{
    struct exits exits = {.process = process};

    if (process_function(process, start, &exits.function) &&
        exits.function.start == start &&
        exits.function.end - start <= *budget) {
        exits.rest =
            process_code_at(process, start, exits.function.end - start);
        *budget -= exits.function.end - start;
    }
    return exits;
}

static bool is_within(struct extent range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

/* It tries each place at which an instruction could start, so some of these
 * jumps are none. Those hardly ever lead to the start of a function. */
static bool next_exit(struct exits *exits)
{
    while (exits->rest.size >= arch.code_alignment) {
        struct code code = exits->rest;
        struct branch jump;

        exits->rest.bytes += arch.code_alignment;
        exits->rest.address += arch.code_alignment;
        exits->rest.size -= arch.code_alignment;
        if (!arch_decode_jump(code, &jump) ||
            is_within(exits->function, jump.address))
            continue;
        if (jump.kind == BRANCH_DIRECT &&
            maps_code(&exits->process->maps, jump.address) !=
                maps_code(&exits->process->maps, code.address))
            continue;
        exits->jump = code.address;
        exits->target = follow(exits->process, code.address, jump);
        if (exits->target)
            return true;
    }
    return false;
}

static bool leads_to(struct process *process, uint64_t target,
                     struct extent function, int depth, uint64_t *budget)
{
    struct exits exits;

    if (target == function.start)
        return true;
    if (depth == MAX_TAIL_DEPTH)
        return false;
    exits = exits_of(process, target, budget);
    while (next_exit(&exits)) {
        if (leads_to(process, exits.target, function, depth + 1, budget))
            return true;
    }
    return false;
}

bool calls_lead_to(struct process *process, uint64_t target,
                   struct extent function)
{
    uint64_t budget = LEAD_BUDGET_BYTES;

    return leads_to(process, target, function, 0, &budget);
}

struct tail_search {
    struct process *process;
    const char *wanted;
    uint64_t budget;
    uint64_t jump; /* the first on the way that is being followed */
    size_t found;
    struct tail tail;
};

static void note_call(struct tail_search *search, uint64_t target,
                      const char *function)
{
    char call[NAMES_CALL_SIZE];

    if (!names_call(function, call) ||
        (search->wanted && strcmp(call, search->wanted) != 0))
        return;
    if (search->found++ == 0)
        search->tail = (struct tail){target, search->jump};
    if (search->tail.call != target)
        search->tail.call = 0;
    if (search->tail.jump != search->jump)
        search->tail.jump = 0;
}

static void search_tails(struct tail_search *search, uint64_t function,
                         int depth)
{
    struct exits exits = exits_of(search->process, function, &search->budget);

    while (next_exit(&exits)) {
        const struct mapping *at =
            process_mapping(search->process, exits.target);
        const struct symbol *symbol =
            process_symbol(search->process, exits.target);

        if (depth == 0)
            search->jump = exits.jump;
        if (symbol && symbol->is_call &&
            symbol->address + at->bias == exits.target)
            note_call(search, exits.target, symbol->raw);
        else if (at->layer == PB__LAYER__APPLICATION &&
                 depth + 1 < MAX_TAIL_DEPTH)
            search_tails(search, exits.target, depth + 1);
    }
}

struct tail calls_tail(struct process *process, uint64_t function,
                       const char *call)
{
    struct tail_search search = {
        .process = process, .wanted = call, .budget = TAIL_BUDGET_BYTES};

    search_tails(&search, function, 0);
    return search.tail;
}
