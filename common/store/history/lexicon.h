/* lexicon.h - names that are each kept once, so that they compare by address
 * and can index arrays. */
#ifndef COMMON_LEXICON_H
#define COMMON_LEXICON_H

#include <stdint.h>
#include <uthash.h>

#include "common/base/arena.h"

struct lexicon_name {
    const char *text;
    uint32_t index;
    UT_hash_handle hh;
};

/* Start from {0}, and end with lexicon_clear(). Callers may read it. */
struct lexicon {
    struct arena *arena;
    struct lexicon_name *by_text;
    const struct lexicon_name **by_index;
    size_t count;
};

/* Empties lexicon, and frees its names. */
void lexicon_clear(struct lexicon *lexicon);

/* Copies text, which need not be terminated. NULL if length is 0. */
const struct lexicon_name *lexicon_keep(struct lexicon *lexicon,
                                        const char *text, size_t length);

#endif
