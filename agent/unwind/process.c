#include "agent/unwind/process.h"

#include <stdlib.h>

#include "agent/unwind/loader.h"
#include "common/base/clock.h"
#include "common/stack/names.h"

enum {
    FUTILE_PAUSE_MS = 1000
};

/* In the order of their last use. */
static struct process *processes;

static void destroy(struct process *process)
{
    maps_clear(&process->maps);
    free(process);
}

static void forget_oldest(void)
{
    struct process *oldest = processes;

    HASH_DEL(processes, oldest);
    destroy(oldest);
}

struct process *process_get(uint32_t pid, uint64_t identity)
{
    struct process *process;

    HASH_FIND(hh, processes, &pid, sizeof(pid), process);
    if (process)
        HASH_DEL(processes, process);
    if (process && process->identity != identity) {
        destroy(process);
        process = NULL;
    }
    if (!process) {
        process = xcalloc(1, sizeof(*process));
        process->pid = pid;
        process->identity = identity;
        process->proc = process->memory = -1;
        process->futile_ms = -FUTILE_PAUSE_MS;
    }
    if (HASH_COUNT(processes) == PROCESS_MAX_REMEMBERED)
        forget_oldest();
    HASH_ADD(hh, processes, pid, sizeof(pid), process);
    return process;
}

void process_forget_all(void)
{
    while (processes)
        forget_oldest();
}

static void inherit(struct mapping *mapping, const struct mapping *old)
{
    if (!old || !old->module || old->range.start != mapping->range.start ||
        old->offset != mapping->offset || old->inode != mapping->inode ||
        old->device != mapping->device)
        return;
    mapping->loaded = true;
    mapping->module = module_hold(old->module);
    mapping->bias = old->bias;
    mapping->layer = old->layer;
}

int process_refresh(struct process *process, struct error *err)
{
    struct maps maps;

    if (process->proc < 0 || process->dead)
        return error_set(err, "it has ended, or its owner may not read it");
    if (maps_read(process->proc, &maps, err) < 0)
        return -1;
    for (size_t i = 0; i < maps.code_count; i++)
        inherit(&maps.code[i],
                maps_code(&process->maps, maps.code[i].range.start));
    maps_clear(&process->maps);
    process->maps = maps;
    process->read_ms = clock_now_ms();
    return 0;
}

bool process_doubt(struct process *process)
{
    return clock_now_ms() - process->futile_ms >= FUTILE_PAUSE_MS &&
           process_refresh(process, NULL) == 0;
}

const struct mapping *process_mapping(struct process *process, uint64_t address)
{
    struct mapping *mapping = maps_code(&process->maps, address);

    if (!mapping || mapping->loaded)
        return mapping;
    mapping->loaded = true;
    mapping->layer = names_module_layer(mapping->path);
    mapping->bias = mapping->range.start - mapping->offset;
    mapping->module = loader_open(mapping, process->proc, process->memory);
    if (mapping->module && !module_bias(mapping->module, mapping->range,
                                        mapping->offset, &mapping->bias)) {
        module_release(mapping->module);
        mapping->module = NULL;
    }
    return mapping;
}

static const struct mapping *readable(struct process *process, uint64_t address)
{
    const struct mapping *mapping = process_mapping(process, address);

    return mapping && mapping->module ? mapping : NULL;
}

const struct symbol *process_symbol(struct process *process, uint64_t address)
{
    const struct mapping *at = readable(process, address);

    return at ? symbols_find(module_symbols(at->module), address - at->bias)
              : NULL;
}

bool process_function(struct process *process, uint64_t address,
                      struct extent *function)
{
    const struct mapping *at = readable(process, address);

    if (!at || !module_function(at->module, address - at->bias, function))
        return false;
    function->start += at->bias;
    function->end += at->bias;
    return true;
}

Dwarf_Frame *process_rules(struct process *process, uint64_t address)
{
    const struct mapping *at = readable(process, address);

    return at ? module_rules(at->module, address - at->bias) : NULL;
}

/* The code from before bytes below inside to after bytes above it. */
static struct code code_around(struct process *process, uint64_t inside,
                               uint64_t before, uint64_t after)
{
    const struct mapping *at = readable(process, inside);
    struct extent range;
    struct code code;

    if (!at)
        return (struct code){(const uint8_t *)"", 0, inside};
    inside -= at->bias;
    range.start = inside > before ? inside - before : 0;
    range.end = after < UINT64_MAX - inside ? inside + after : UINT64_MAX;
    code = module_code(at->module, range, inside);
    code.address += at->bias;
    return code;
}

struct code process_code_at(struct process *process, uint64_t address,
                            uint64_t size)
{
    return code_around(process, address, 0, size);
}

struct code process_code_before(struct process *process, uint64_t address,
                                uint64_t size)
{
    return code_around(process, address - 1, size - 1, 1);
}
