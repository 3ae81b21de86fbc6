/* alloc.h - allocation that ends the program when memory runs out.
 *
 * Every input has a size limit, so a failure here means that the machine is
 * out of memory. The watcher then gets out of the job's way. */
#ifndef COMMON_ALLOC_H
#define COMMON_ALLOC_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

/* Returns pointer, unless it is NULL. For other libraries' allocators. */
void *xcheck(void *pointer) __attribute__((returns_nonnull));

/* The caller frees each result. None is NULL, except xstrdup(NULL). */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size)
    __attribute__((returns_nonnull));
char *xstrdup(const char *text);
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
