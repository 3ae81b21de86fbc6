/* symbols.h - the functions that an ELF file defines and imports. Addresses are
 * the file's own. Results last as long as the table. */
#ifndef AGENT_SYMBOLS_H
#define AGENT_SYMBOLS_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/stack/torch.h"

struct symbol {
    uint64_t address;
    uint64_t size;
    const char *raw; /* as the linker knows it */
    char *name;      /* demangled */
    bool local;
    bool is_call; /* names_call() accepts it */
};

/* A symbol that stands for one of names_tripwire_call(), in any binding. */
struct mpi_symbol {
    const char *raw;
    uint64_t address; /* 0 for an import */
    size_t call;      /* the index for names_tripwire_call() */
};

struct mpi_symbols {
    struct mpi_symbol *list;
    size_t count;
    bool defines_init;
    uint64_t torch[TORCH_ENTRIES]; /* of each of torch_entries, or 0 */
};

struct symbols;

/* elf must outlive the table. Nothing is read until it is asked for. */
struct symbols *symbols_create(Elf *elf);

void symbols_destroy(struct symbols *symbols);

/* The function that covers address, under the best of its names, or NULL. */
const struct symbol *symbols_find(struct symbols *symbols, uint64_t address);

/* Reads the dynamic table alone, unless the file is a main program, which may
 * have MPI linked in. */
const struct mpi_symbols *symbols_mpi(struct symbols *symbols, bool program);

#endif
