/* row.h - a line as a terminal or a mail program left it, and its neighbours.
 */
#ifndef CLI_ANALYZE_TEXT_UNWRAP_ROW_H
#define CLI_ANALYZE_TEXT_UNWRAP_ROW_H

#include "cli/analyze/text/piece.h"
#include "cli/analyze/text/shape.h"

#define ROW_MAX_WIDTH 400 /* of a terminal */

struct row {
    char *text;
    size_t length;
    size_t width; /* in characters, with the quoting */
    struct place place;
    const char *body; /* after prefixes and indentation */
    struct shape shape;
    bool labelled;
};

/* Whether next can be the rest of row, given that row fills a terminal. */
bool row_may_follow(const struct row *row, const struct row *next);

/* Whether row, though it fills a terminal, was wrapped at a space. */
bool row_lost_space(const struct row *row, const struct row *next);

/* Updates cut_at, which says for each width below ROW_MAX_WIDTH whether rows
 * of that width were cut without regard to words. */
void row_find_cuts(const struct row *rows, size_t count, bool *cut_at);

/* Whether a prefix, or a frame's first words, begin in row and end in next. */
bool row_start_straddles(const struct row *row, const struct row *next,
                         bool spaced);

/* Whether mail may have wrapped row because next's first word did not fit. */
bool row_is_full(const struct row *row, const struct row *next);

/* Whether the last word of row is like "12:" or "[12]". */
bool row_ends_with_label(const struct row *row);

/* Whether row is as narrow as mail, and another frame begins within it. */
bool row_runs_together(const struct row *row);

#endif
