#include "agent/unwind/memory.h"

#include <string.h>
#include <unistd.h>

void memory_init(struct memory *memory, const struct maps *maps, int fd)
{
    memory->maps = maps;
    memory->fd = fd;
    memory_set_copy(memory, 0, NULL, 0);
    /* No page starts at an odd address. */
    memset(memory->page_address, 0xff, sizeof(memory->page_address));
}

void memory_set_copy(struct memory *memory, uint64_t address,
                     const uint8_t *copy, size_t size)
{
    memory->copy = copy;
    memory->copy_address = address;
    memory->copy_size = size <= UINT64_MAX - address ? size : 0;
}

bool memory_peek(int fd, uint64_t address, void *bytes, size_t size)
{
    return fd >= 0 && address <= INT64_MAX &&
           pread(fd, bytes, size, (off_t)address) == (ssize_t)size;
}

static const uint8_t *live_page(struct memory *memory, uint64_t address)
{
    size_t slot = address / MEMORY_PAGE_BYTES % MEMORY_PAGES;
    const struct region *region;

    if (memory->page_address[slot] == address)
        return memory->page[slot];
    region = maps_data(memory->maps, address);
    memory->page_address[slot] = UINT64_MAX;
    if (!region || region->device ||
        !memory_peek(memory->fd, address, memory->page[slot],
                     MEMORY_PAGE_BYTES))
        return NULL;
    memory->page_address[slot] = address;
    return memory->page[slot];
}

/* The bytes from address on that lie together, or NULL. */
static const uint8_t *locate(struct memory *memory, uint64_t address,
                             size_t *size)
{
    uint64_t offset = address - memory->copy_address;
    const uint8_t *page;

    if (offset < memory->copy_size) {
        *size = memory->copy_size - offset;
        return memory->copy + offset;
    }
    offset = address % MEMORY_PAGE_BYTES;
    page = live_page(memory, address - offset);
    *size = MEMORY_PAGE_BYTES - offset;
    return page ? page + offset : NULL;
}

size_t memory_read(struct memory *memory, uint64_t address, void *bytes,
                   size_t size)
{
    size_t done = 0;

    while (done < size) {
        size_t part;
        const uint8_t *from = locate(memory, address + done, &part);

        if (!from)
            break;
        if (part > size - done)
            part = size - done;
        memcpy((uint8_t *)bytes + done, from, part);
        done += part;
    }
    return done;
}

bool memory_word(struct memory *memory, uint64_t address, uint64_t *word)
{
    return memory_read(memory, address, word, sizeof(*word)) == sizeof(*word);
}

uint64_t memory_stack_end(const struct memory *memory, uint64_t address)
{
    const struct region *region = maps_data(memory->maps, address);

    if (region)
        return region->range.end;
    if (address - memory->copy_address < memory->copy_size)
        return memory->copy_address + memory->copy_size;
    return address;
}
