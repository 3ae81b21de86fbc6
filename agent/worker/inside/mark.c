#include "agent/worker/inside/mark.h"

#include "agent/unwind/calls.h"
#include "agent/unwind/memory.h"
#include "common/base/hash.h"
#include "common/stack/names.h"

enum {
    WORD = sizeof(uint64_t),
    SAVED_BYTES = 48,
    MAX_STACK_BYTES = 32 << 20
};

static bool is_remote_call(struct process *process, uint64_t function)
{
    const struct symbol *symbol = process_symbol(process, function);
    char call[NAMES_CALL_SIZE];

    return symbol && symbol->is_call && names_call(symbol->raw, call) &&
           names_call_class(call) != CALL_LOCAL;
}

static bool returns_from_mpi(struct process *process, uint64_t address)
{
    uint64_t target = calls_target(process, address);
    const struct mapping *mapping = process_mapping(process, target);
    struct tail tail;

    if (!mapping)
        return false;
    if (is_remote_call(process, target))
        return true;
    if (mapping->layer != PB__LAYER__APPLICATION)
        return false;
    tail = calls_tail(process, target, NULL);
    return tail.call && is_remote_call(process, tail.call);
}

bool mark_stack(struct process *process, uint64_t *mark)
{
    struct extent stack = process->maps.stack;
    struct memory memory;
    uint64_t word;

    if (stack.end - stack.start > MAX_STACK_BYTES)
        stack.start = stack.end - MAX_STACK_BYTES;
    memory_init(&memory, &process->maps, process->memory);
    for (uint64_t slot = stack.end - WORD;
         slot >= stack.start + SAVED_BYTES && memory_word(&memory, slot, &word);
         slot -= WORD) {
        uint8_t saved[SAVED_BYTES];
        size_t size;

        word = arch_strip_address(word);
        if (!word || !returns_from_mpi(process, word))
            continue;
        size = memory_read(&memory, slot - sizeof(saved), saved, sizeof(saved));
        *mark = hash_bytes(hash_number(hash_number(HASH_START, slot), word),
                           saved, size);
        return true;
    }
    return false;
}
