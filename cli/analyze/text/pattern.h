/* pattern.h - matching the start of a text, in one pass and without going back.
 *
 *   space  one or more spaces     ~   any number of spaces   $   the end
 *   %d     up to nine digits      %x  hexadecimal digits     %X  just sixteen
 *   %a     letters                %w  an identifier          %h  a host's name
 *   %p     all up to a space or to the pattern's next character
 *   %e     nothing, before a space or the end
 *
 * Every word of the input meets dozens of patterns, which is too much for
 * regexec(). */
#ifndef CLI_ANALYZE_TEXT_PATTERN_H
#define CLI_ANALYZE_TEXT_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

struct span {
    const char *start;
    size_t length;
};

/* Returns the end of the match, or NULL. Unless fields is NULL, it takes what
 * each % item matched, and needs room for them all. */
const char *pattern_scan(const char *text, const char *pattern,
                         struct span *fields);

static inline const char *pattern_match(const char *text, const char *pattern)
{
    if (*pattern != *text && *pattern != '%' && *pattern != '~')
        return NULL;
    return pattern_scan(text, pattern, NULL);
}

/* The end of the first match among patterns, which end with NULL. */
const char *pattern_any(const char *text, const char *const *patterns);

/* The last word before end, in a text that begins at start. Of a very long word
 * it is the last part. */
struct span span_last_word(const char *start, const char *end);

struct span span_first_word(const char *text);

/* Whether word is among words, which have a space on either side of each. */
bool span_among(struct span word, const char *words);

bool span_has(struct span span, const char *part);

/* As strchr(), but the terminator is in no set. */
static inline bool char_among(char c, const char *set)
{
    while (*set && *set != c)
        set++;
    return *set;
}

#endif
