#include "cli/analyze/text/unwrap/row.h"

#include <ctype.h>
#include <string.h>

#include "cli/analyze/text/unwrap/seam.h"

#define MIN_WIDTH 30
#define MAX_MAIL_WIDTH 100
#define QUOTING 12 /* by which a copy of a trace may be wider */
#define REACH 48   /* of a prefix, or a frame's start, from a seam */

static bool is_whole(const struct row *row)
{
    return shape_is_whole(row->shape.kind, row->body, row->text + row->length);
}

bool row_may_follow(const struct row *row, const struct row *next)
{
    enum shape_kind own = row->shape.kind;
    enum shape_kind kind = next->shape.kind;

    if (next->labelled || next->shape.sure || kind == SHAPE_HASH ||
        kind == SHAPE_HEADING || kind == SHAPE_PYTHON ||
        next->place.depth > row->place.depth)
        return false;
    if (!shape_is_frame(own))
        return kind == SHAPE_NONE || own == SHAPE_NONE;
    /* The formats' own indented lines are for join to judge. */
    if (!is_whole(row))
        return (kind != own || own == SHAPE_GLIBC) &&
               next->body - next->text < 3 &&
               (!shape_is_prose(next->body) ||
                islower((unsigned char)*next->body));
    if (own == SHAPE_PYTHON || own == SHAPE_INTEL)
        return pattern_match(next->text, "%p$") && !strchr(next->text, '(') &&
               !span_among(span_first_word(next->text), " pass raise return ");
    return seam_is_digits(next->text) || char_among(*next->text, ",)");
}

bool row_lost_space(const struct row *row, const struct row *next)
{
    const char *end = row->text + row->length;

    if (end[-1] == ',')
        return isalpha((unsigned char)*next->text);
    return end[-1] != ' ' && *next->text == '/' &&
           span_among(span_last_word(row->text, end), " at from - ");
}

/* Wrapping at words leaves rows of many widths, but never half a word. */
static bool ends_in_half_a_word(const struct row *row, const struct row *next)
{
    const char *end = row->text + row->length;

    if ((!row->labelled && row->shape.kind == SHAPE_NONE) || end[-1] == ' ' ||
        !row_may_follow(row, next) || shape_is_prose(next->text) ||
        row_start_straddles(row, next, true) || row_runs_together(row))
        return false;
    if (row_start_straddles(row, next, false))
        return true;
    if (row->shape.kind == SHAPE_INTEL && pattern_match(next->text, "%d "))
        return false;
    if (end[-1] == '*' && *next->text == '*')
        return true;
    return (shape_is_frame(row->shape.kind) || next->shape.kind != SHAPE_NONE ||
            span_has(span_last_word(row->text, end), "/")) &&
           seam_splits_word(row->text, end, next->text);
}

void row_find_cuts(const struct row *rows, size_t count, bool *cut_at)
{
    unsigned halves[ROW_MAX_WIDTH] = {0};
    unsigned frames[ROW_MAX_WIDTH + QUOTING] = {0};
    unsigned wider = 0;
    size_t widest = 0;

    for (const struct row *row = rows; row < rows + count; row++) {
        bool narrow = row->width < ROW_MAX_WIDTH;

        if (shape_is_frame(row->shape.kind)) {
            frames[narrow ? row->width : ROW_MAX_WIDTH]++;
            widest = row->width > widest ? row->width : widest;
        }
        if (narrow && row + 1 < rows + count)
            halves[row->width] += ends_in_half_a_word(row, row + 1);
    }
    for (size_t width = ROW_MAX_WIDTH - 1; width >= MIN_WIDTH; width--) {
        wider += frames[width + QUOTING];
        if (halves[width] > wider && (halves[width] > 1 || width >= widest))
            cut_at[width] = true;
        else if (wider > 0)
            cut_at[width] = false;
    }
}

bool row_start_straddles(const struct row *row, const struct row *next,
                         bool spaced)
{
    size_t kept = row->length < REACH ? row->length : REACH;
    char both[2 * REACH + 2];
    const char *beyond = both + kept + spaced + strspn(next->text, " ");

    if ((next->shape.sure && !next->labelled) ||
        next->place.depth > row->place.depth ||
        strspn(next->text, " ") >= REACH || is_whole(row))
        return false;
    memcpy(both, row->text + row->length - kept, kept);
    both[kept] = ' ';
    *(char *)mempcpy(both + kept + spaced, next->text,
                     strnlen(next->text, REACH)) = '\0';
    for (const char *at = both; at < both + kept; at++) {
        const char *end;

        if (*at == ' ' ||
            (at > both && !char_among(at[-1], " :") && *at != '['))
            continue;
        end = prefix_sure(at);
        if (!end)
            end = pattern_match(at, "[ %d]");
        if (!end)
            end = shape_sure(at);
        if (end && end > beyond)
            return true;
    }
    return false;
}

bool row_is_full(const struct row *row, const struct row *next)
{
    return row->width <= MAX_MAIL_WIDTH &&
           row->width + span_first_word(next->text).length >= MIN_MAIL_WIDTH;
}

bool row_ends_with_label(const struct row *row)
{
    static const char *const labels[] = {"%d:$", "[%d]$", NULL};

    return pattern_any(span_last_word(row->text, row->text + row->length).start,
                       labels);
}

bool row_runs_together(const struct row *row)
{
    static const char *const starts[] = {" #%d 0x",
                                         " File \"",
                                         " frame #",
                                         " Thread %w (",
                                         " TID %d:",
                                         " %X ",
                                         " %d 0x%X ",
                                         " [rank%d]:",
                                         " Image PC",
                                         " ==== backtrace",
                                         " Thread %d \"",
                                         " 0x%X in ",
                                         NULL};
    static const char *const ends[] = {"] [%h:%d] ",  "] [%d] ",    ") [%d] ",
                                       "] [%a %a %d", ".py:%d) %p", NULL};

    if (row->width > MAX_MAIL_WIDTH)
        return false;
    for (const char *p = row->body; (p = strpbrk(p, " ]).")); p++)
        if (*p == ' ' ? p > row->shape.end && pattern_any(p, starts)
                      : pattern_any(p, ends) && !row->labelled)
            return true;
    return false;
}
