/* A stack is littered with the return addresses of calls that ended long ago.
 * Two tests sort them out: whether the call before the address leads to the
 * function whose caller is sought, and whether the rules unwind cleanly from
 * there on. */
#include "agent/unwind/scan.h"

#include "agent/unwind/calls.h"

enum {
    WORD = sizeof(uint64_t),
    TRIAL_STEPS = 48,
    TRIAL_COST = 256,
    /* How far past a passable candidate a better one is sought. */
    LOOKAHEAD_BYTES = 16384
};

enum fit {
    FIT_OTHER,    /* the call leads elsewhere, unless by unseen tail calls */
    FIT_POSSIBLE, /* where it leads is unknown */
    FIT_SURE,
};

struct search {
    const struct cursor *inner;
    const struct mapping *mapping; /* may be NULL */
    struct extent function;        /* empty if unknown */
    uint64_t floor;                /* the lowest slot that can be right */
};

struct candidate {
    struct cursor cursor;
    uint64_t slot;
    enum fit fit;
    enum step end;   /* how unwinding from here ends */
    uint64_t end_sp; /* and where */
    size_t doubtful;
};

static bool is_in_own_module(const struct search *search, uint64_t address)
{
    return search->mapping &&
           maps_code(&search->inner->process->maps, address) == search->mapping;
}

static enum fit fit_of(const struct search *search, uint64_t return_address)
{
    struct process *process = search->inner->process;
    uint64_t target = calls_target(process, return_address);

    if (!target)
        return FIT_POSSIBLE;
    if (search->function.end)
        return calls_lead_to(process, target, search->function) ? FIT_SURE
                                                                : FIT_OTHER;
    return is_in_own_module(search, target) && !process_rules(process, target)
               ? FIT_POSSIBLE
               : FIT_OTHER;
}

/* Whether the prologue or the frame pointer says that slot is the one. */
static bool is_expected(const struct search *search, uint64_t slot)
{
    const struct registers *registers = &search->inner->registers;

    return (slot == search->floor && slot > cursor_sp(search->inner)) ||
           (registers_has(registers, arch.fp) &&
            slot == registers->value[arch.fp] + WORD);
}

/* Where calls push nothing, a slot does not tell where its frame ends. The
 * caller's own saved return address does, to which the frame pointer leads. */
static void settle_sp(struct cursor *cursor)
{
    Dwarf_Frame *rules =
        process_rules(cursor->process, cursor_instruction(cursor));
    uint64_t offset;
    uint64_t sp;

    if (!rules || !cfi_return_offset(rules, &offset))
        return;
    sp = cursor->registers.value[arch.fp] + WORD - offset;
    if (sp > cursor_sp(cursor))
        registers_set(&cursor->registers, arch.sp, sp);
}

/* The caller, supposing that slot holds the return address. Functions with a
 * frame pointer aim it at the word below, where they save their caller's. */
static struct cursor caller_at(const struct search *search, uint64_t slot,
                               uint64_t address)
{
    const struct registers *inner = &search->inner->registers;
    struct cursor cursor = *search->inner;
    bool had_fp = registers_has(inner, arch.fp);
    uint64_t fp;

    if (!had_fp) {
        registers_set(&cursor.registers, arch.fp, slot - WORD);
        if (cursor_step(&cursor) == STEP_MADE && cursor.registers.pc == address)
            return cursor;
    }
    cursor.interrupted = false;
    cursor.registers = (struct registers){.pc = address};
    registers_set(&cursor.registers, arch.sp, slot + WORD);
    if ((arch.link >= 0 || (had_fp && inner->value[arch.fp] == slot - WORD)) &&
        memory_word(cursor.memory, slot - WORD, &fp)) {
        registers_set(&cursor.registers, arch.fp, fp);
        if (arch.link >= 0)
            settle_sp(&cursor);
    }
    return cursor;
}

/* A chain of dead frames joins the living ones at the call that later entered
 * the inner function. Had that call named its target, it would be the sure
 * candidate. So the doubt reaches to the next call through a pointer. */
static void try_out(const struct search *search, struct candidate *candidate)
{
    struct cursor cursor = candidate->cursor;
    size_t joint = 0;

    for (size_t i = 1; i <= TRIAL_STEPS; i++) {
        candidate->end = cursor_step(&cursor);
        if (candidate->end != STEP_MADE)
            break;
        if (!joint && is_in_own_module(search, cursor.registers.pc) &&
            !calls_target(cursor.process, cursor.registers.pc))
            joint = i;
    }
    if (candidate->end == STEP_MADE)
        candidate->end = STEP_ROOT; /* so long a chain is no accident */
    candidate->end_sp = cursor_sp(&cursor);
    if (candidate->fit != FIT_SURE)
        candidate->doubtful = joint ? joint : 1;
}

/* Hand-written kernels are mostly called through their own library's tables.
 * The C library's call of main() is of that shape too, and on every stack. */
static bool is_dispatch(const struct search *search,
                        const struct candidate *candidate)
{
    return candidate->fit == FIT_POSSIBLE &&
           is_in_own_module(search, candidate->cursor.registers.pc) &&
           search->mapping->layer != PB__LAYER__SYSTEM;
}

/* Whether next, which lies above best, wins if it unwinds to the root. Living
 * frames further out do so too, so best stays unless something is against it.
 */
static bool outranks(const struct search *search, const struct candidate *next,
                     const struct candidate *best)
{
    if (best->end == STEP_ROOT)
        return best->fit == FIT_OTHER && is_dispatch(search, next);
    return next->slot < best->end_sp ||
           (is_dispatch(search, next) && !is_dispatch(search, best));
}

/* Whether slot is a better candidate than best, which may be NULL. */
static bool examine(const struct search *search, uint64_t slot,
                    uint64_t address, const struct candidate *best,
                    struct candidate *candidate)
{
    *candidate = (struct candidate){
        .cursor = caller_at(search, slot, address),
        .slot = slot,
        .fit = fit_of(search, address),
    };
    if (candidate->fit == FIT_POSSIBLE && is_expected(search, slot))
        candidate->fit = FIT_SURE;
    if (best && candidate->fit != FIT_SURE &&
        !outranks(search, candidate, best))
        return false;
    try_out(search, candidate);
    if (candidate->end != STEP_STUCK)
        return candidate->end == STEP_ROOT;
    return candidate->fit == FIT_SURE ||
           (candidate->fit == FIT_POSSIBLE && !best);
}

/* A function that has saved nothing yet, or a call through a bad pointer. */
static bool try_link_register(const struct search *search,
                              struct candidate *candidate)
{
    const struct registers *registers = &search->inner->registers;
    uint64_t address;

    if (arch.link < 0 || !registers_has(registers, (unsigned)arch.link))
        return false;
    address = arch_strip_address(registers->value[arch.link]);
    if (!calls_precede(search->inner->process, address))
        return false;
    *candidate = (struct candidate){.cursor = *search->inner,
                                    .fit = fit_of(search, address)};
    candidate->cursor.registers.pc = address;
    candidate->cursor.registers.known &= ~(UINT64_C(1) << arch.link);
    candidate->cursor.interrupted = false;
    try_out(search, candidate);
    return candidate->end == STEP_ROOT;
}

static bool search_stack(const struct search *search, struct candidate *best,
                         int64_t *budget)
{
    const struct cursor *inner = search->inner;
    uint64_t end = memory_stack_end(inner->memory, cursor_sp(inner));
    bool found = false;

    for (uint64_t slot = search->floor; slot < end && end - slot >= WORD;
         slot += WORD) {
        struct candidate next;
        uint64_t word;

        if (--*budget < 0 || (found && slot - best->slot > LOOKAHEAD_BYTES) ||
            !memory_word(inner->memory, slot, &word))
            break;
        word = arch_strip_address(word);
        if (!word || !calls_precede(inner->process, word))
            continue;
        *budget -= TRIAL_COST;
        if (!examine(search, slot, word, found ? best : NULL, &next))
            continue;
        *best = next;
        found = true;
        if (best->fit == FIT_SURE)
            break;
    }
    return found;
}

bool scan_for_caller(struct cursor *cursor, size_t *doubtful, int64_t *budget)
{
    uint64_t address = cursor_instruction(cursor);
    struct search search = {
        .inner = cursor,
        .mapping = process_mapping(cursor->process, address),
        .floor = (cursor_sp(cursor) + WORD - 1) / WORD * WORD,
    };
    struct candidate best;

    if (process_function(cursor->process, address, &search.function) &&
        !cursor->interrupted)
        search.floor += arch_least_frame(
            process_code_at(cursor->process, search.function.start,
                            address - search.function.start));
    if (search.floor < cursor_sp(cursor) ||
        (!try_link_register(&search, &best) &&
         !search_stack(&search, &best, budget)))
        return false;
    *cursor = best.cursor;
    *doubtful = best.doubtful;
    return true;
}
