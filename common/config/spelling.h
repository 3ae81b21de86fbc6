/* spelling.h - how far a mistyped word is from a right one. */
#ifndef COMMON_CONFIG_SPELLING_H
#define COMMON_CONFIG_SPELLING_H

#include <stddef.h>

/* The fewest insertions, deletions, changes and swaps of neighbours that turn
 * a into b. Ignores letter case, and all past the first 64 bytes. */
size_t spelling_distance(const char *a, const char *b);

#endif
