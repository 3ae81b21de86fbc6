#include "common/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "common/base/sanitizer.h"

enum {
    /* Blocks double, as a daemon keeps many arenas with little in each. */
    FIRST_BLOCK_BYTES = 496,
    BLOCK_BYTES = 4000,
    MAPPED_BYTES = 128 << 10,
    FIRST_CAPACITY = 4
};

struct block {
    struct block *next;
    max_align_t data[];
};

struct arena {
    struct block *blocks;
    char *spare;
    size_t spare_bytes;
    size_t block_bytes; /* of the block that spare is in */
    bool mapped;        /* it lies at the start of its first block */
};

struct arena *arena_create(void)
{
    return xcalloc(1, sizeof(struct arena));
}

struct arena *arena_create_apart(void)
{
    struct arena *arena = SANITIZED
                              ? MAP_FAILED
                              : mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    size_t own_bytes = roundup(sizeof(*arena), alignof(max_align_t));

    if (arena == MAP_FAILED)
        return arena_create();
    /* Neighbours merge, and could then be given a huge page. */
    madvise(arena, MAPPED_BYTES, MADV_NOHUGEPAGE);
    *arena = (struct arena){.spare = (char *)arena + own_bytes,
                            .spare_bytes = MAPPED_BYTES - own_bytes,
                            .mapped = true};
    return arena;
}

void arena_destroy(struct arena *arena)
{
    if (!arena)
        return;
    while (arena->blocks) {
        struct block *next = arena->blocks->next;

        free(arena->blocks);
        arena->blocks = next;
    }
    if (arena->mapped)
        munmap(arena, MAPPED_BYTES);
    else
        free(arena);
}

static char *add_block(struct arena *arena, size_t bytes)
{
    struct block *block = xcalloc(1, sizeof(*block) + bytes);

    block->next = arena->blocks;
    arena->blocks = block;
    return (char *)block->data;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    const size_t align = alignof(max_align_t);
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        return xcheck(NULL);
    /* The sanitizer sees an overflow only at the end of a block. */
    if (SANITIZED)
        return add_block(arena, bytes);
    bytes = bytes ? (bytes + align - 1) / align * align : align;
    if (bytes > BLOCK_BYTES / 4 &&
        (!arena->mapped || bytes > arena->spare_bytes))
        return add_block(arena, bytes);
    if (bytes > arena->spare_bytes) {
        arena->block_bytes =
            MIN(MAX(2 * arena->block_bytes, MAX(bytes, FIRST_BLOCK_BYTES)),
                BLOCK_BYTES);
        arena->spare = add_block(arena, arena->block_bytes);
        arena->spare_bytes = arena->block_bytes;
    }
    arena->spare += bytes;
    arena->spare_bytes -= bytes;
    return arena->spare - bytes;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, 1, size);

    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text) + 1) : NULL;
}

char *arena_take(struct arena *arena, char *text)
{
    char *copy = arena_strdup(arena, text);

    free(text);
    return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    char *text = NULL;
    va_list args;

    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        text = NULL;
    va_end(args);
    return arena_take(arena, xcheck(text));
}

void *arena_grow(struct arena *arena, void *array, size_t count, size_t size)
{
    if (count == 0)
        return arena_alloc(arena, FIRST_CAPACITY, size);
    /* The capacity is the next power of two, so it need not be stored. */
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return array;
    return memcpy(arena_alloc(arena, count * 2, size), array, count * size);
}
