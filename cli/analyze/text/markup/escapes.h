/* escapes.h - many lines that JSON or syslog packed into one.
 *
 * Each works in place, since the text only shrinks, and leaves newlines in it.
 */
#ifndef CLI_ANALYZE_TEXT_MARKUP_ESCAPES_H
#define CLI_ANALYZE_TEXT_MARKUP_ESCAPES_H

#include <stdbool.h>

/* Acts only on JSON, or if a line of a trace follows a "\n": gdb prints that in
 * strings too. Of JSON it keeps the strings that have several words. */
void escapes_undo_json(char *text);

/* Returns whether text had a "#012" for a newline. */
bool escapes_undo_syslog(char *text);

#endif
