/* module.h - one ELF file, parsed once for all processes that map it. Each
 * part is read when it is first needed. Addresses are the file's own. */
#ifndef AGENT_MODULE_H
#define AGENT_MODULE_H

#include <elfutils/libdw.h>

#include "agent/arch/arch.h"
#include "agent/unwind/elf/lines.h"
#include "agent/unwind/elf/symbols.h"

/* Tells one content from another. */
struct module_key {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    uint64_t version; /* a time of change, or a hash */
};

struct extent {
    uint64_t start;
    uint64_t end;
};

struct module;

/* A new reference to the module with this key, or NULL. */
struct module *module_find(const struct module_key *key);

/* Takes over elf, and the allocated image that it reads, if any. */
struct module *module_create(const struct module_key *key, Elf *elf,
                             void *image);

/* Returns module, with one more reference. Both accept NULL. */
struct module *module_hold(struct module *module);
void module_release(struct module *module);

/* The whole file. */
const uint8_t *module_bytes(const struct module *module, size_t *size);

/* Finds what to add to the file's addresses in a process that has code from
 * the file's offset on mapped at mapped. */
bool module_bias(const struct module *module, struct extent mapped,
                 uint64_t offset, uint64_t *bias);

/* The code in range, cut to the segment that has the address inside. */
struct code module_code(const struct module *module, struct extent range,
                        uint64_t inside);

/* Whether the loader maps anything at address. */
bool module_covers(const struct module *module, uint64_t address);

/* Whether address is in the few instructions with which a process starts. */
bool module_is_entry(const struct module *module, uint64_t address);

/* The unwinding rules at address, or NULL. They last until the next call. */
Dwarf_Frame *module_rules(struct module *module, uint64_t address);

/* Finds the function around address, even in a file without symbols. */
bool module_function(struct module *module, uint64_t address,
                     struct extent *function);

struct symbols *module_symbols(struct module *module);

/* For path and proc, see file_open_debug(). */
struct lines *module_lines(struct module *module, const char *path, int proc);

#endif
