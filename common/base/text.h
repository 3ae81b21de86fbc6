/* text.h - small string helpers, and making users' text safe to show. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <stdbool.h>
#include <stdint.h>

/* Overwrites with '?' each byte of a control character, a bidirectional
 * override or invalid UTF-8. The result suits terminals and Jansson. Returns
 * text, which may be NULL. */
char *text_scrub(char *text);

bool text_starts_with(const char *text, const char *prefix);

/* Either may be NULL. */
bool text_equal(const char *a, const char *b);

/* Whether text fits one of a list of shell patterns, in any letter case. They
 * are parted by any of separators. NULL fits none. */
bool text_matches(const char *patterns, const char *separators,
                  const char *text);

/* The part of path after its last slash. */
const char *text_basename(const char *path);

/* Whether text is all decimal digits and at most max. NULL is not. */
bool text_to_number(const char *text, uint64_t max, uint64_t *number);

#endif
