/* html.h - takes tags and entities out of a line.
 *
 * Only HTML's own tags go, since frames are full of angle brackets. */
#ifndef CLI_ANALYZE_TEXT_MARKUP_HTML_H
#define CLI_ANALYZE_TEXT_MARKUP_HTML_H

#include <stdbool.h>

/* What lasts from line to line. Starts as zeros. */
struct html {
    unsigned tag_lines; /* for how many more a tag may stay open */
    bool tagged;        /* a tag has been seen */
    bool hidden;        /* within a style sheet or a script */
};

/* Stand in the result for <blockquote> and its end, first on a line. */
#define HTML_QUOTE "<blockquote>"
#define HTML_UNQUOTE "</blockquote>"

/* out needs twice the length of text, and one. It may get newlines. */
void html_strip(struct html *html, char *out, const char *text);

#endif
