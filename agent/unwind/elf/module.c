#include "agent/unwind/elf/module.h"

#include <dwarf.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "agent/unwind/elf/file.h"
#include "common/base/alloc.h"

enum {
    MAX_SEGMENTS = 64,
    CACHED_RULES = 509,
    ENTRY_BYTES = 96
};

struct cached_rules {
    uint64_t address;
    Dwarf_Frame *rules;
};

/* A row of .eh_frame_hdr, relative to that section. */
struct index_row {
    int32_t function;
    int32_t rules;
};

struct module {
    struct module_key key;
    unsigned references;
    Elf *elf;
    void *image;
    const uint8_t *bytes;
    size_t size;
    uint64_t entry;
    GElf_Phdr *segments;
    size_t segment_count;
    GElf_Phdr index; /* .eh_frame_hdr */
    Dwarf_CFI *eh_frame;
    Dwarf *debug_frame;
    struct cached_rules *cache; /* NULL until rules are first asked for */
    struct symbols *symbols;
    struct lines *lines;
    UT_hash_handle hh;
};

static struct module *modules;

struct module *module_find(const struct module_key *key)
{
    struct module *module;

    HASH_FIND(hh, modules, key, sizeof(*key), module);
    return module_hold(module);
}

static bool is_in_file(const struct module *module, const GElf_Phdr *segment)
{
    return segment->p_offset <= module->size &&
           segment->p_filesz <= module->size - segment->p_offset;
}

static void read_segments(struct module *module)
{
    GElf_Phdr segment;

    for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(module->elf, i, &segment);
         i++) {
        if (segment.p_type == PT_GNU_EH_FRAME && is_in_file(module, &segment))
            module->index = segment;
        if (segment.p_type != PT_LOAD)
            continue;
        if (!is_in_file(module, &segment))
            segment.p_filesz = 0;
        module->segments = xreallocarray(
            module->segments, module->segment_count + 1, sizeof(segment));
        module->segments[module->segment_count++] = segment;
    }
}

struct module *module_create(const struct module_key *key, Elf *elf,
                             void *image)
{
    struct module *module = xcalloc(1, sizeof(*module));
    GElf_Ehdr header;

    module->key = *key;
    module->elf = elf;
    module->image = image;
    module->bytes = (const uint8_t *)elf_rawfile(elf, &module->size);
    module->entry = gelf_getehdr(elf, &header) ? header.e_entry : 0;
    module->symbols = symbols_create(elf);
    read_segments(module);
    HASH_ADD(hh, modules, key, sizeof(*key), module);
    return module_hold(module);
}

struct module *module_hold(struct module *module)
{
    if (module)
        module->references++;
    return module;
}

void module_release(struct module *module)
{
    if (!module || --module->references > 0)
        return;
    HASH_DEL(modules, module);
    for (size_t i = 0; module->cache && i < CACHED_RULES; i++)
        free(module->cache[i].rules);
    free(module->cache);
    lines_destroy(module->lines);
    symbols_destroy(module->symbols);
    dwarf_cfi_end(module->eh_frame);
    dwarf_end(module->debug_frame);
    elf_end(module->elf);
    free(module->segments);
    free(module->image);
    free(module);
}

const uint8_t *module_bytes(const struct module *module, size_t *size)
{
    *size = module->size;
    return module->bytes;
}

bool module_bias(const struct module *module, struct extent mapped,
                 uint64_t offset, uint64_t *bias)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const GElf_Phdr *segment = &module->segments[i];

        if (segment->p_flags & PF_X &&
            offset < segment->p_offset + segment->p_filesz &&
            segment->p_offset < offset + (mapped.end - mapped.start)) {
            *bias =
                mapped.start - offset + segment->p_offset - segment->p_vaddr;
            return true;
        }
    }
    return false;
}

static const GElf_Phdr *segment_at(const struct module *module,
                                   uint64_t address)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        if (address - module->segments[i].p_vaddr < module->segments[i].p_memsz)
            return &module->segments[i];
    }
    return NULL;
}

struct code module_code(const struct module *module, struct extent range,
                        uint64_t inside)
{
    const GElf_Phdr *segment = segment_at(module, inside);
    struct code none = {module->bytes, 0, range.start};
    uint64_t from;
    uint64_t to;

    if (!segment || !(segment->p_flags & PF_X) || range.end < segment->p_vaddr)
        return none;
    from = range.start > segment->p_vaddr ? range.start - segment->p_vaddr : 0;
    to = range.end - segment->p_vaddr;
    if (to > segment->p_filesz)
        to = segment->p_filesz;
    if (from >= to)
        return none;
    return (struct code){module->bytes + segment->p_offset + from, to - from,
                         segment->p_vaddr + from};
}

bool module_covers(const struct module *module, uint64_t address)
{
    return segment_at(module, address) != NULL;
}

bool module_is_entry(const struct module *module, uint64_t address)
{
    return module->entry && address - module->entry < ENTRY_BYTES;
}

static Dwarf_Frame *read_rules(Dwarf_CFI *table, uint64_t address)
{
    Dwarf_Frame *rules;

    return table && dwarf_cfi_addrframe(table, address, &rules) == 0 ? rules
                                                                     : NULL;
}

Dwarf_Frame *module_rules(struct module *module, uint64_t address)
{
    struct cached_rules *cached;

    if (!module->cache) {
        module->cache = xcalloc(CACHED_RULES, sizeof(*module->cache));
        module->eh_frame = dwarf_getcfi_elf(module->elf);
        if (file_has_section(module->elf, ".debug_frame"))
            module->debug_frame =
                dwarf_begin_elf(module->elf, DWARF_C_READ, NULL);
    }
    cached = &module->cache[address % CACHED_RULES];
    if (cached->address != address) {
        free(cached->rules);
        cached->address = address;
        cached->rules = read_rules(module->eh_frame, address);
        if (!cached->rules && module->debug_frame)
            cached->rules =
                read_rules(dwarf_getcfi(module->debug_frame), address);
    }
    return cached->rules;
}

static uint64_t indexed_start(const struct module *module, const uint8_t *rows,
                              size_t number)
{
    struct index_row row;

    memcpy(&row, rows + number * sizeof(row), sizeof(row));
    return module->index.p_vaddr + (uint64_t)(int64_t)row.function;
}

/* libdw searches this table too, but does not tell where a function starts. */
static bool search_index(const struct module *module, uint64_t address,
                         struct extent *function)
{
    /* Every linker writes this form: then come a pointer and the row count. */
    static const uint8_t form[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4,
                                   DW_EH_PE_udata4,
                                   DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const size_t header_bytes = sizeof(form) + 2 * sizeof(uint32_t);
    const uint8_t *rows = module->bytes + module->index.p_offset;
    uint32_t count;
    size_t low = 0;

    if (module->index.p_filesz < header_bytes ||
        memcmp(rows, form, sizeof(form)) != 0)
        return false;
    rows += header_bytes;
    memcpy(&count, rows - sizeof(count), sizeof(count));
    if (count >
        (module->index.p_filesz - header_bytes) / sizeof(struct index_row))
        return false;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (indexed_start(module, rows, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return false;
    function->start = indexed_start(module, rows, low - 1);
    function->end =
        low < count ? indexed_start(module, rows, low) : address + 1;
    return true;
}

bool module_function(struct module *module, uint64_t address,
                     struct extent *function)
{
    const struct symbol *symbol = symbols_find(module->symbols, address);

    if (!symbol)
        return module_rules(module, address) &&
               search_index(module, address, function);
    *function =
        (struct extent){symbol->address, symbol->address + symbol->size};
    return true;
}

struct symbols *module_symbols(struct module *module)
{
    return module->symbols;
}

struct lines *module_lines(struct module *module, const char *path, int proc)
{
    if (!module->lines)
        module->lines = lines_create(module->elf, path, proc);
    return module->lines;
}
