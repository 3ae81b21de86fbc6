/* process.h - what a worker remembers of the processes that it was asked about.
 * Addresses are the process's own. */
#ifndef AGENT_PROCESS_H
#define AGENT_PROCESS_H

#include <uthash.h>

#include "agent/unwind/maps.h"

#define PROCESS_MAX_REMEMBERED 1024

struct process {
    uint32_t pid;
    uint64_t identity;
    /* Lent for one request; -1 if the process is gone. */
    int proc;
    int memory;
    bool dead;        /* proc is then another's, and the maps never change */
    struct maps maps; /* empty until the first refresh */
    int64_t read_ms;
    int64_t futile_ms; /* when reading the maps anew last did not help */
    UT_hash_handle hh;
};

/* Never NULL. The result lasts until the next call, which may forget the
 * process that was asked about longest ago. */
struct process *process_get(uint32_t pid, uint64_t identity);

void process_forget_all(void);

/* Reads the maps anew, which ends all pointers into them. Returns 0, or -1
 * with the old ones kept. */
int process_refresh(struct process *process, struct error *err);

/* For a caller whose result may be poor because the maps are out of date:
 * refreshes them unless that has just been futile. If it returns true, the
 * caller tries again, and sets futile_ms if the result is no better. */
bool process_doubt(struct process *process);

/* The executable mapping at address with its module loaded, or NULL. */
const struct mapping *process_mapping(struct process *process,
                                      uint64_t address);

/* The function that covers address, or NULL. Its address is the module's. */
const struct symbol *process_symbol(struct process *process, uint64_t address);

/* As module_function(). */
bool process_function(struct process *process, uint64_t address,
                      struct extent *function);

/* As module_rules(). */
Dwarf_Frame *process_rules(struct process *process, uint64_t address);

/* Up to size bytes of code that start at, or end before, address. */
struct code process_code_at(struct process *process, uint64_t address,
                            uint64_t size);
struct code process_code_before(struct process *process, uint64_t address,
                                uint64_t size);

#endif
