/* chars.h - plain characters in place of what editors and terminals made. */
#ifndef CLI_ANALYZE_TEXT_MARKUP_CHARS_H
#define CLI_ANALYZE_TEXT_MARKUP_CHARS_H

#include <stddef.h>
#include <stdint.h>

#define CHARS_GROWTH 8 /* a tab's */

/* Copies text as UTF-8, taking invalid bytes for Windows-1252. Expands tabs,
 * straightens quotes, dashes and spaces, and drops colours and every control
 * character but the newline. out needs CHARS_GROWTH bytes a byte, and one. */
void chars_clean(char *out, const char *text);

/* Writes one character as UTF-8, and returns the end. */
char *chars_put(char *out, uint32_t code);

#endif
