/* memory.h - a process's data during one request: a copy of the top of a stack,
 * and live memory beyond it. Any address is safe to ask for. */
#ifndef AGENT_MEMORY_H
#define AGENT_MEMORY_H

#include "agent/unwind/maps.h"

#define MEMORY_PAGE_BYTES 4096
#define MEMORY_PAGES 8

struct memory {
    const struct maps *maps;
    int fd;
    const uint8_t *copy;
    uint64_t copy_address;
    size_t copy_size;
    uint64_t page_address[MEMORY_PAGES];
    uint8_t page[MEMORY_PAGES][MEMORY_PAGE_BYTES];
};

/* fd is /proc/PID/mem, or -1. maps must outlive memory. */
void memory_init(struct memory *memory, const struct maps *maps, int fd);

/* The size bytes at copy, which must outlive memory, stand for address. */
void memory_set_copy(struct memory *memory, uint64_t address,
                     const uint8_t *copy, size_t size);

/* Live memory is read only where it is writable and no device's. Returns how
 * many of the bytes could be read. */
size_t memory_read(struct memory *memory, uint64_t address, void *bytes,
                   size_t size);

bool memory_word(struct memory *memory, uint64_t address, uint64_t *word);

/* Where the stack that holds address ends, as far as it can be read. */
uint64_t memory_stack_end(const struct memory *memory, uint64_t address);

/* Reads all size bytes from /proc/PID/mem, wherever they are. */
bool memory_peek(int fd, uint64_t address, void *bytes, size_t size);

#endif
