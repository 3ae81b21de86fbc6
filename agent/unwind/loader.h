/* loader.h - finding the ELF file behind a mapping. */
#ifndef AGENT_LOADER_H
#define AGENT_LOADER_H

#include "agent/unwind/maps.h"

/* proc and memory are the process's /proc directory and memory, or -1. Where
 * the file is gone, the module is a copy from memory, which has unwinding
 * rules and no symbols. Returns a new reference, or NULL. */
struct module *loader_open(const struct mapping *mapping, int proc, int memory);

#endif
