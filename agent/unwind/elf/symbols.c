#include "agent/unwind/elf/symbols.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/stack/demangle.h"
#include "common/stack/names.h"

struct symbols {
    Elf *elf;
    struct symbol *sorted; /* NULL until the first search */
    size_t count;
    bool fortran; /* some of the file was written in it */
    struct mpi_symbols mpi;
    bool mpi_read;
};

/* One of the file's own tables. */
struct table {
    Elf *elf;
    Elf_Data *data;
    size_t strings;
    size_t count;
};

static struct table open_table(Elf *elf, unsigned type)
{
    struct table table = {.elf = elf};
    GElf_Shdr header;

    for (Elf_Scn *at = elf_nextscn(elf, NULL); at; at = elf_nextscn(elf, at)) {
        if (gelf_getshdr(at, &header) && header.sh_type == type) {
            table.data = elf_getdata(at, NULL);
            table.strings = header.sh_link;
            table.count =
                table.data ? table.data->d_size / sizeof(GElf_Sym) : 0;
            break;
        }
    }
    return table;
}

static struct table fullest_table(Elf *elf)
{
    struct table table = open_table(elf, SHT_SYMTAB);

    return table.count ? table : open_table(elf, SHT_DYNSYM);
}

/* Returns the entry's name, or NULL if it has none. */
static const char *read_entry(const struct table *table, size_t index,
                              GElf_Sym *entry)
{
    const char *name;

    if (!gelf_getsym(table->data, (int)index, entry))
        return NULL;
    name = elf_strptr(table->elf, table->strings, entry->st_name);
    return name && *name ? name : NULL;
}

static bool betrays_fortran(const char *name)
{
    return text_starts_with(name, "_gfortran_") ||
           text_starts_with(name, "_FortranA") ||
           text_starts_with(name, "for_write_seq") ||
           text_starts_with(name, "f90io_") || strcmp(name, "MAIN__") == 0 ||
           strcmp(name, "MAIN_") == 0;
}

/* Of aliases, the longest function comes first. */
static int by_address(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;

    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->size < b->size) - (a->size > b->size);
}

static void load(struct symbols *symbols)
{
    struct table table = fullest_table(symbols->elf);
    struct symbol *list = xcalloc(table.count, sizeof(*list));
    size_t count = 0;

    for (size_t i = 0; i < table.count; i++) {
        GElf_Sym entry;
        const char *name = read_entry(&table, i, &entry);

        if (!name)
            continue;
        symbols->fortran = symbols->fortran || betrays_fortran(name);
        if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_size > 0 &&
            entry.st_shndx != SHN_UNDEF)
            list[count++] = (struct symbol){
                .address = entry.st_value,
                .size = entry.st_size,
                .raw = name,
                .local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
            };
    }
    qsort(list, count, sizeof(*list), by_address);
    symbols->sorted = xreallocarray(list, count, sizeof(*list));
    symbols->count = count;
}

struct symbols *symbols_create(Elf *elf)
{
    struct symbols *symbols = xcalloc(1, sizeof(*symbols));

    symbols->elf = elf;
    return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
    for (size_t i = 0; i < symbols->count; i++)
        free(symbols->sorted[i].name);
    free(symbols->sorted);
    free(symbols->mpi.list);
    free(symbols);
}

static bool is_better(const struct symbol *a, const struct symbol *b)
{
    size_t a_length = strcspn(a->raw, "@");
    size_t b_length = strcspn(b->raw, "@");

    if (a->is_call != b->is_call)
        return a->is_call;
    if (a->local != b->local)
        return b->local;
    if (strspn(a->raw, "_") != strspn(b->raw, "_"))
        return strspn(a->raw, "_") < strspn(b->raw, "_");
    if (a_length != b_length)
        return a_length < b_length;
    return strcmp(a->raw, b->raw) > 0; /* lower case first */
}

/* Gives the first of the aliases at one address the best of their names. */
static void choose_name(struct symbols *symbols, struct symbol *first)
{
    const struct symbol *end = symbols->sorted + symbols->count;
    const struct symbol *best = first;
    char call[NAMES_CALL_SIZE];

    for (struct symbol *at = first; at < end && at->address == first->address;
         at++) {
        at->is_call = names_call(at->raw, call);
        if (is_better(at, best))
            best = at;
    }
    first->raw = best->raw;
    first->is_call = best->is_call;
    first->name = demangle(first->raw, symbols->fortran);
}

const struct symbol *symbols_find(struct symbols *symbols, uint64_t address)
{
    struct symbol *found;
    size_t low = 0;

    if (!symbols->sorted)
        load(symbols);
    for (size_t high = symbols->count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (symbols->sorted[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return NULL;
    found = &symbols->sorted[low - 1];
    while (found > symbols->sorted && found[-1].address == found->address)
        found--;
    if (address - found->address >= found->size)
        return NULL;
    if (!found->name)
        choose_name(symbols, found);
    return found;
}

static void note_mpi(struct mpi_symbols *mpi, const char *raw, uint64_t address)
{
    char call[NAMES_CALL_SIZE];

    for (size_t i = 0; address && i < TORCH_ENTRIES; i++) {
        if (text_starts_with(raw, torch_entries[i].symbol))
            mpi->torch[i] = address;
    }
    if (!names_call(raw, call))
        return;
    if (address && strcmp(call, "MPI_Init") == 0)
        mpi->defines_init = true;
    for (size_t i = 0; names_tripwire_call(i); i++) {
        if (strcmp(call, names_tripwire_call(i)) == 0) {
            mpi->list =
                xreallocarray(mpi->list, mpi->count + 1, sizeof(*mpi->list));
            mpi->list[mpi->count++] = (struct mpi_symbol){raw, address, i};
            return;
        }
    }
}

static void read_mpi(struct mpi_symbols *mpi, struct table table, bool imports)
{
    for (size_t i = 0; i < table.count; i++) {
        GElf_Sym entry;
        const char *name = read_entry(&table, i, &entry);

        if (!name || imports != (entry.st_shndx == SHN_UNDEF))
            continue;
        if (imports)
            note_mpi(mpi, name, 0);
        else if (GELF_ST_TYPE(entry.st_info) == STT_FUNC)
            note_mpi(mpi, name, entry.st_value);
    }
}

const struct mpi_symbols *symbols_mpi(struct symbols *symbols, bool program)
{
    if (!symbols->mpi_read) {
        struct table dynamic = open_table(symbols->elf, SHT_DYNSYM);

        read_mpi(&symbols->mpi, dynamic, true);
        read_mpi(&symbols->mpi, program ? fullest_table(symbols->elf) : dynamic,
                 false);
        symbols->mpi_read = true;
    }
    return &symbols->mpi;
}
