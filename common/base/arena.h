/* arena.h - many allocations that are freed together. One thread at a time. */
#ifndef COMMON_ARENA_H
#define COMMON_ARENA_H

#include <stddef.h>

#include "common/base/alloc.h"

struct arena;

struct arena *arena_create(void);

/* The same, but its first 128 KiB lie outside the heap. For what is made in
 * bursts: in the heap it would spread out whatever else was made meanwhile, and
 * the pages could not be given back. */
struct arena *arena_create_apart(void);

/* Frees all that was allocated from arena. Accepts NULL. */
void arena_destroy(struct arena *arena);

/* Zeroed, and never NULL. */
void *arena_alloc(struct arena *arena, size_t count, size_t size)
    __attribute__((returns_nonnull));

void *arena_copy(struct arena *arena, const void *bytes, size_t size);

/* NULL gives NULL. */
char *arena_strdup(struct arena *arena, const char *text);

char *arena_printf(struct arena *arena, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* Moves text, which came from malloc, into the arena. NULL gives NULL. */
char *arena_take(struct arena *arena, char *text);

/* Returns array, or a larger copy, with room for one more element. The array
 * must have been built by this function, from NULL. */
void *arena_grow(struct arena *arena, void *array, size_t count, size_t size);

#define ARENA_APPEND(arena, array, count, value)                               \
    do {                                                                       \
        (array) = arena_grow(arena, array, count, sizeof(*(array)));           \
        (array)[(count)] = (value);                                            \
        (count)++;                                                             \
    } while (0)

#endif
