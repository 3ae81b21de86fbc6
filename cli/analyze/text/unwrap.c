#include "cli/analyze/text/unwrap.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/analyze/text/numbering.h"
#include "cli/analyze/text/seam.h"
#include "cli/analyze/text/split.h"

#define MAX_ROWS 1024
#define MIN_WIDTH 30
#define MAX_WIDTH 400
#define REACH                                                                  \
    48 /* of a prefix, or a frame's start, to either side of a seam            \
        */

struct row {
    char *text;
    size_t length;
    size_t width; /* in characters, with the quoting */
    struct place place;
    const char *body; /* after prefixes and indentation */
    struct shape shape;
    bool labelled;
};

struct unwrap {
    struct weave *weave;
    struct prefix_habits habits;
    struct row rows[MAX_ROWS];
    size_t count;
    size_t bytes;
    bool cut_at[MAX_WIDTH]; /* lines of this width were cut there */
    /* The line being put together, and the width of its last row. */
    struct row line;
};

struct unwrap *unwrap_create(struct weave *weave)
{
    struct unwrap *unwrap = xcalloc(1, sizeof(*unwrap));

    unwrap->weave = weave;
    return unwrap;
}

static void examine(struct unwrap *unwrap, struct row *row,
                    struct prefix *prefix)
{
    prefix_parse(&unwrap->habits, row->text, prefix);
    row->labelled = prefix->body != row->text;
    row->body = prefix->body + strspn(prefix->body, " ");
    row->shape = shape_of(row->body);
}

static bool is_whole(const struct row *row)
{
    return shape_is_whole(row->shape.kind, row->body, row->text + row->length);
}

/* Whether next can be the rest of row, given that row fills the width. */
static bool may_follow(const struct row *row, const struct row *next)
{
    enum shape_kind kind = next->shape.kind;

    if (next->labelled || next->shape.sure || kind == SHAPE_HASH ||
        kind == SHAPE_HEADING || kind == SHAPE_PYTHON ||
        next->place.depth > row->place.depth)
        return false;
    if (!shape_is_frame(row->shape.kind))
        return kind == SHAPE_NONE || row->shape.kind == SHAPE_NONE;
    if (is_whole(row) && row->shape.kind >= SHAPE_PYTHON &&
        row->shape.kind != SHAPE_UCX)
        return (row->shape.kind == SHAPE_PYTHON ||
                row->shape.kind == SHAPE_INTEL) &&
               pattern_match(next->text, "%p$") && !strchr(next->text, '(');
    if (is_whole(row))
        return seam_is_digits(next->text) || char_among(*next->text, ",)");
    /* The formats' own indented lines are for join to judge. */
    return kind != row->shape.kind && next->body - next->text < 3 &&
           (!shape_is_prose(next->body) || islower((unsigned char)*next->body));
}

/* Wrapping at words leaves lines of many widths, but never half a word. */
static void find_widths(struct unwrap *unwrap)
{
    unsigned halves[MAX_WIDTH] = {0};
    unsigned frames[MAX_WIDTH + 1] = {0};
    unsigned wider = 0;
    size_t widest = 0;

    for (size_t i = 0; i < unwrap->count; i++) {
        const struct row *row = &unwrap->rows[i];
        const char *end = row->text + row->length;

        if (shape_is_frame(row->shape.kind))
            frames[row->width < MAX_WIDTH ? row->width : MAX_WIDTH]++;
        if (shape_is_frame(row->shape.kind) && row->width > widest)
            widest = row->width;
        if (i + 1 < unwrap->count && row->width < MAX_WIDTH &&
            (row->labelled || row->shape.kind != SHAPE_NONE) &&
            end[-1] != ' ' && may_follow(row, row + 1) &&
            !shape_is_prose(row[1].text) &&
            (shape_is_frame(row->shape.kind) || row[1].shape.kind ||
             span_has(span_last_word(row->text, end), "/")) &&
            (row->shape.kind != SHAPE_PYTHON || !is_whole(row)) &&
            seam_splits_word(row->text, end, row[1].text))
            halves[row->width]++;
    }
    for (size_t width = MAX_WIDTH - 1; width >= MIN_WIDTH; width--) {
        /* A copy that is quoted more deeply is a little wider. */
        if (width + 12 <= MAX_WIDTH)
            wider += frames[width + 12];
        if (halves[width] > wider && (halves[width] > 1 || width == widest))
            unwrap->cut_at[width] = true;
        else if (wider > 0)
            unwrap->cut_at[width] = false;
    }
}

/* Whether a wrap between words fell within a prefix or a frame's first words.
 */
static bool start_straddles(const struct row *row, const struct row *next)
{
    size_t kept = row->length < REACH ? row->length : REACH;
    char both[2 * REACH + 2];
    size_t added = strnlen(next->text, REACH);

    if (next->shape.sure || next->place.depth > row->place.depth ||
        is_whole(row))
        return false;
    memcpy(both, row->text + row->length - kept, kept);
    both[kept] = ' ';
    memcpy(both + kept + 1, next->text, added);
    both[kept + 1 + added] = '\0';
    for (const char *at = both; at < both + kept; at++) {
        const char *end;
        struct shape shape;

        if (*at == ' ' || (at > both && at[-1] != ' ' && *at != '['))
            continue;
        end = prefix_sure(at);
        if (!end)
            end = pattern_match(at, "[ %d]");
        if (!end && (shape = shape_of(at)).sure)
            end = shape.end;
        if (end && end > both + kept + 1 + strspn(next->text, " "))
            return true;
    }
    return false;
}

static void send_line(struct unwrap *unwrap)
{
    struct row *line = &unwrap->line;

    if (line->text)
        split_line(unwrap->weave, &unwrap->habits, line->text, line->width,
                   line->place);
    free(line->text);
    line->text = NULL;
}

static void append(struct unwrap *unwrap, const struct row *row, bool spaced)
{
    struct row *line = &unwrap->line;
    size_t body = line->body - line->text;
    struct prefix prefix;

    line->text = xreallocarray(line->text, line->length + row->length + 2, 1);
    line->text[line->length] = ' ';
    memcpy(line->text + line->length + spaced, row->text, row->length + 1);
    line->body = line->text + body;
    if (line->length < MAX_WIDTH)
        examine(unwrap, line, &prefix);
    line->length += spaced + row->length;
    line->width = row->width;
}

static void take_row(struct unwrap *unwrap, struct row *row)
{
    struct row *line = &unwrap->line;
    bool open = line->text && line->place.part == row->place.part &&
                line->length < RAW_LINE_MAX;

    if (open && line->length > 1 && line->text[line->length - 1] == '\\' &&
        !row->labelled && !row->shape.sure) {
        line->text[--line->length] = '\0';
        append(unwrap, row, false);
    } else if (open && line->width < MAX_WIDTH && unwrap->cut_at[line->width] &&
               may_follow(line, row)) {
        append(unwrap, row, false);
    } else if (open && start_straddles(line, row)) {
        append(unwrap, row, true);
    } else {
        send_line(unwrap);
        *line = *row;
        return;
    }
    free(row->text);
}

static void drain(struct unwrap *unwrap)
{
    struct numbering numbering = {0};
    struct prefix prefix;

    /* For now every number counts as a label, to see what stands behind it. */
    unwrap->habits.indexed = unwrap->habits.listed = false;
    for (size_t i = 0; i < unwrap->count; i++) {
        examine(unwrap, &unwrap->rows[i], &prefix);
        if (prefix.number)
            numbering_add(&numbering, prefix.number, unwrap->rows[i].body);
    }
    numbering_decide(&numbering, &unwrap->habits);
    find_widths(unwrap);
    for (size_t i = 0; i < unwrap->count; i++)
        take_row(unwrap, &unwrap->rows[i]);
    unwrap->count = unwrap->bytes = 0;
}

void unwrap_add(struct unwrap *unwrap, const char *text, size_t margin,
                struct place place)
{
    struct row row = {.text = xstrdup(text), .width = margin, .place = place};

    if (unwrap->count == MAX_ROWS || unwrap->bytes > 4 * RAW_LINE_MAX)
        drain(unwrap);
    for (; text[row.length]; row.length++)
        row.width += (text[row.length] & 0xc0) != 0x80;
    unwrap->rows[unwrap->count++] = row;
    unwrap->bytes += row.length;
}

void unwrap_flush(struct unwrap *unwrap)
{
    drain(unwrap);
    send_line(unwrap);
    memset(unwrap->cut_at, 0, sizeof(unwrap->cut_at));
}
