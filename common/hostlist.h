/* hostlist.h - lists of node names, written as schedulers do: n[1-2,5],gpu7. */
#ifndef COMMON_HOSTLIST_H
#define COMMON_HOSTLIST_H

#include <stddef.h>

#include "common/base/arena.h"
#include "common/base/error.h"

/* Like strcmp(), but n2 comes before n10. */
int hostlist_compare(const char *a, const char *b);

/* names may be in any order, and may repeat. A list that passes max_bytes stops
 * about there, after at least one whole name or range, and shows "...". */
char *hostlist_text(const char *const *names, size_t count, size_t max_bytes,
                    struct arena *arena);

#define HOSTLIST_MAX_NAMES 65536

/* The names in a list such as "n[01-04,9],gpu7 r[1-2]n[1-8]", in the arena.
 * Returns NULL if it is malformed, empty or past the limit. */
char **hostlist_expand(const char *text, size_t *count, struct arena *arena,
                       struct error *err);

#endif
