/* seam.h - whether a line carries on the one before, judged by their words. */
#ifndef CLI_ANALYZE_TEXT_UNWRAP_SEAM_H
#define CLI_ANALYZE_TEXT_UNWRAP_SEAM_H

#include <stdbool.h>
#include <stddef.h>

#include "cli/analyze/text/shape.h"

#define MIN_MAIL_WIDTH 56 /* no mail program wraps narrower */

/* The line before a seam, trimmed. Its end is a terminator. */
struct opening {
    const char *text;
    size_t length;
    enum shape_kind kind;
    int parentheses; /* still open */
    int angles;
    size_t width;   /* of the last line that it came from */
    bool quoted;    /* ends within a string */
    bool arguments; /* has had a parenthesis */
};

enum seam {
    SEAM_NONE,  /* two lines */
    SEAM_SPACE, /* one, wrapped between words */
    SEAM_TIGHT, /* one, wrapped within a word */
};

/* Notes the brackets of text, which was added to the line. */
void opening_extend(struct opening *opening, const char *text);

/* strayed: the line has a label and next has none, as when mail wrapped it. */
enum seam seam_judge(const struct opening *opening, const char *next,
                     bool strayed);

/* Whether the words on either side of a seam look like halves of one. */
bool seam_splits_word(const char *start, const char *end, const char *next);

/* Whether text is just the end of a line number or of a library's version. */
bool seam_is_digits(const char *text);

#endif
