#include "cli/analyze/text/unwrap/unwrap.h"

#include <stdlib.h>
#include <string.h>

#include "cli/analyze/text/unwrap/numbering.h"
#include "cli/analyze/text/unwrap/row.h"
#include "cli/analyze/text/unwrap/split.h"

#define MAX_ROWS 1024
#define MAX_TAILS 3 /* of one wrapped line */

struct unwrap {
    struct weave *weave;
    struct prefix_habits habits;
    struct row rows[MAX_ROWS];
    size_t count;
    size_t bytes;
    bool cut_at[ROW_MAX_WIDTH]; /* lines of this width were cut there */
    bool flowing; /* within a trace that mail filled like a paragraph */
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
    if (line->length < ROW_MAX_WIDTH)
        examine(unwrap, line, &prefix);
    line->length += spaced + row->length;
    line->width = row->width;
}

static void take_row(struct unwrap *unwrap, struct row *row)
{
    struct row *line = &unwrap->line;
    bool open = line->text && line->place.part == row->place.part &&
                line->length < RAW_LINE_MAX;

    unwrap->flowing = (!open || row_is_full(line, row)) &&
                      ((open && unwrap->flowing) || row_runs_together(row));

    if (open && line->length > 1 && line->text[line->length - 1] == '\\' &&
        !row->labelled && !row->shape.sure) {
        line->text[--line->length] = '\0';
        append(unwrap, row, false);
    } else if (open && line->width < ROW_MAX_WIDTH &&
               unwrap->cut_at[line->width] && row_may_follow(line, row)) {
        append(unwrap, row, row_lost_space(line, row));
    } else if (open && (row_start_straddles(line, row, true) ||
                        (unwrap->flowing && !row->labelled &&
                         (!row->shape.sure || row_ends_with_label(line)) &&
                         row->place.depth == line->place.depth))) {
        append(unwrap, row, true);
    } else {
        send_line(unwrap);
        *line = *row;
        return;
    }
    free(row->text);
}

/* Wrapping a quotation leaves the tails of its lines with fewer marks. */
static void restore_depths(struct row *rows, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        unsigned depth = rows[i - 1].place.depth;

        if (rows[i].place.depth >= depth ||
            !row_is_full(&rows[i - 1], &rows[i]))
            continue;
        for (size_t j = i + 1; j < count && j <= i + MAX_TAILS; j++)
            if (rows[j].place.depth == depth)
                rows[i].place.depth = depth;
    }
}

static void drain(struct unwrap *unwrap)
{
    struct numbering numbering = {0};
    struct prefix prefix;

    /* For now every number counts as a label, to see what stands behind it. */
    unwrap->habits.indexed = unwrap->habits.listed = false;
    for (size_t i = 0; i < unwrap->count; i++) {
        examine(unwrap, &unwrap->rows[i], &prefix);
        numbering.signalled |=
            !prefix.number && unwrap->rows[i].shape.kind == SHAPE_SENTENCE &&
            strstr(unwrap->rows[i].body, "received signal") != NULL;
        if (prefix.number)
            numbering_add(&numbering, prefix.number, unwrap->rows[i].body);
    }
    numbering_decide(&numbering, &unwrap->habits);
    restore_depths(unwrap->rows, unwrap->count);
    row_find_cuts(unwrap->rows, unwrap->count, unwrap->cut_at);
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
