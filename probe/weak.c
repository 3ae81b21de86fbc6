#include "probe/weak.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
#define ADDRESS_IN_TABLE R_X86_64_GLOB_DAT
#else
#define ADDRESS_IN_TABLE R_AARCH64_GLOB_DAT
#endif

struct range {
    uintptr_t start, end;
};

struct tables {
    uintptr_t base;
    const ElfW(Rela) * relocations;
    size_t count;
    size_t relative_count; /* these come first, and name no symbol */
    const ElfW(Sym) * symbols;
    const char *names;
    struct range read_only; /* once it is relocated */
};

struct search {
    struct range probe;
    size_t first, place; /* among the loaded objects */
    struct tables tables;
};

static const ElfW(Sym) * symbol_of(const struct tables *tables, size_t index)
{
    return &tables->symbols[ELF64_R_SYM(tables->relocations[index].r_info)];
}

static void read_dynamic(struct tables *tables, uintptr_t base,
                         const ElfW(Dyn) * entry)
{
    for (; entry->d_tag != DT_NULL; entry++) {
        uintptr_t value = entry->d_un.d_ptr;
        /* The loader adds the base only where the section is writable. */
        const void *address = (void *)(value < base ? base + value : value);

        if (entry->d_tag == DT_RELA)
            tables->relocations = address;
        else if (entry->d_tag == DT_RELASZ)
            tables->count = value / sizeof(ElfW(Rela));
        else if (entry->d_tag == DT_RELACOUNT)
            tables->relative_count = value;
        else if (entry->d_tag == DT_SYMTAB)
            tables->symbols = address;
        else if (entry->d_tag == DT_STRTAB)
            tables->names = address;
    }
}

static void clear(uintptr_t *slot, struct range read_only)
{
    uintptr_t size = sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)slot / size * size;
    bool guarded =
        page >= read_only.start / size * size && page + size <= read_only.end;

    if (guarded && mprotect((void *)page, size, PROT_READ | PROT_WRITE) < 0)
        return;
    *slot = 0;
    if (guarded)
        mprotect((void *)page, size, PROT_READ);
}

/* The slot of this relocation if it is weak and bound to the probe, or NULL. */
static uintptr_t *bound_slot(const struct search *search, size_t index)
{
    const struct tables *tables = &search->tables;
    const ElfW(Rela) *relocation = &tables->relocations[index];
    uintptr_t *slot = (void *)(tables->base + relocation->r_offset);

    if (ELF64_R_TYPE(relocation->r_info) != ADDRESS_IN_TABLE ||
        *slot < search->probe.start || *slot >= search->probe.end ||
        ELF64_ST_BIND(symbol_of(tables, index)->st_info) != STB_WEAK)
        return NULL;
    return slot;
}

/* Stops at the next object that has such a slot. */
static int match_object(struct dl_phdr_info *info, size_t size, void *data)
{
    struct search *search = data;
    struct tables *tables = &search->tables;

    (void)size;
    if (search->place++ < search->first)
        return 0;
    *tables = (struct tables){.base = info->dlpi_addr};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_DYNAMIC)
            read_dynamic(tables, info->dlpi_addr, (void *)start);
        else if (segment->p_type == PT_GNU_RELRO)
            tables->read_only = (struct range){start, start + segment->p_memsz};
    }
    if (!tables->relocations || !tables->symbols || !tables->names)
        return 0;
    for (size_t i = tables->relative_count; i < tables->count; i++) {
        if (bound_slot(search, i))
            return 1;
    }
    return 0;
}

/* Never within dl_iterate_phdr(): there dlsym() would take the loader's two
 * locks in the opposite order to another thread's dlopen(). */
static void unbind_object(const struct search *search)
{
    const struct tables *tables = &search->tables;

    for (size_t i = tables->relative_count; i < tables->count; i++) {
        uintptr_t *slot = bound_slot(search, i);

        if (!slot ||
            dlsym(RTLD_NEXT, tables->names + symbol_of(tables, i)->st_name))
            continue;
        dlerror();
        clear(slot, tables->read_only);
    }
}

void weak_unbind(uintptr_t start, uintptr_t end)
{
    struct search search = {.probe = {start, end}};

    while (dl_iterate_phdr(match_object, &search)) {
        unbind_object(&search);
        search.first = search.place;
        search.place = 0;
    }
}
