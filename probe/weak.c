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
    const ElfW(Rela) * relocations;
    size_t count;
    size_t relative_count; /* these come first, and name no symbol */
    const ElfW(Sym) * symbols;
    const char *names;
    struct range read_only; /* once it is relocated */
};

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

static int unbind_object(struct dl_phdr_info *info, size_t size, void *data)
{
    const struct range *probe = data;
    struct tables tables = {0};

    (void)size;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_DYNAMIC)
            read_dynamic(&tables, info->dlpi_addr, (void *)start);
        else if (segment->p_type == PT_GNU_RELRO)
            tables.read_only = (struct range){start, start + segment->p_memsz};
    }
    if (!tables.relocations || !tables.symbols || !tables.names)
        return 0;
    for (size_t i = tables.relative_count; i < tables.count; i++) {
        const ElfW(Rela) *relocation = &tables.relocations[i];
        uintptr_t *slot = (void *)(info->dlpi_addr + relocation->r_offset);
        const ElfW(Sym) *symbol =
            &tables.symbols[ELF64_R_SYM(relocation->r_info)];

        if (ELF64_R_TYPE(relocation->r_info) != ADDRESS_IN_TABLE ||
            *slot < probe->start || *slot >= probe->end ||
            ELF64_ST_BIND(symbol->st_info) != STB_WEAK ||
            dlsym(RTLD_NEXT, tables.names + symbol->st_name))
            continue;
        dlerror();
        clear(slot, tables.read_only);
    }
    return 0;
}

void weak_unbind(uintptr_t start, uintptr_t end)
{
    dl_iterate_phdr(unbind_object, &(struct range){start, end});
}
