/* markdown.h - takes a tracker's code marks, tables and links out of a line. */
#ifndef CLI_ANALYZE_TEXT_MARKUP_MARKDOWN_H
#define CLI_ANALYZE_TEXT_MARKUP_MARKDOWN_H

#include <stdbool.h>

/* Works in place, and may leave newlines in text. in_code says whether a
 * backtick is open, and lasts from line to line. */
void markdown_strip(char *text, bool *in_code);

#endif
