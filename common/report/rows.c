#include "common/report/rows.h"

#include <string.h>

#include "common/report/phrase.h"

#define JOINT " > "
#define ELISION " > ..."
#define CONTINUATION "  > "

enum {
    GAP = 2,
    LEAST_LABEL_WIDTH = 30,
};

struct widths {
    int label;
    int count;
    int ranks;
    int nodes;
    int mark;
};

static int larger(int a, int b)
{
    return a > b ? a : b;
}

/* The index of the first of as many last pieces as fit in width. */
static size_t fitting_tail(const char *const *pieces, size_t count, int width)
{
    width += (int)strlen(JOINT);
    for (; count > 0; count--) {
        width -= phrase_width(pieces[count - 1]) + (int)strlen(JOINT);
        if (width < 0)
            break;
    }
    return count;
}

static const char *join(struct arena *arena, const char *const *pieces,
                        size_t count)
{
    const char *text = "";

    for (size_t i = 0; i < count; i++)
        text = arena_printf(arena, "%s%s%s", text, i ? JOINT : "", pieces[i]);
    return text;
}

/* Keeps the first piece and the last ones, which are nearest to the hang. */
static const char *elide(struct arena *arena, const char *const *pieces,
                         size_t count, int width)
{
    const char *start;
    size_t first;

    if (fitting_tail(pieces, count, width) == 0)
        return join(arena, pieces, count);
    if (count == 1)
        return phrase_cut(arena, pieces[0], width);
    start = arena_printf(arena, "%s" ELISION JOINT, pieces[0]);
    first = fitting_tail(pieces, count, width - phrase_width(start));
    if (first == count) {
        start = "..." JOINT;
        first = count - 1;
    }
    return arena_printf(arena, "%s%s", start,
                        phrase_cut(arena,
                                   join(arena, pieces + first, count - first),
                                   width - phrase_width(start)));
}

static int label_width(const struct row *row)
{
    int width = phrase_width(row->lead) - (int)strlen(JOINT);

    for (size_t i = 0; i < row->piece_count; i++)
        width += phrase_width(row->pieces[i]) + (int)strlen(JOINT);
    return width;
}

static int with_gap(int width)
{
    return width > 0 ? width + GAP : 0;
}

static struct widths measure(const struct row *rows, size_t count, int columns)
{
    struct widths widths = {0};
    int room;

    for (size_t i = 0; i < count; i++) {
        widths.label = larger(widths.label, label_width(&rows[i]));
        widths.count = larger(widths.count, phrase_width(rows[i].count));
        widths.ranks = larger(widths.ranks, phrase_width(rows[i].ranks));
        widths.nodes = larger(widths.nodes, phrase_width(rows[i].nodes));
        if (rows[i].mark)
            widths.mark = larger(widths.mark, phrase_width(rows[i].mark));
    }
    room = columns - with_gap(widths.count) - with_gap(widths.ranks) -
           with_gap(widths.mark);
    if (room - with_gap(widths.nodes) < LEAST_LABEL_WIDTH &&
        room - with_gap(widths.nodes) < widths.label)
        widths.nodes = 0;
    room -= with_gap(widths.nodes);
    if (widths.label > room)
        widths.label = room;
    return widths;
}

/* A gap, and then text, padded on the right to width. */
static const char *cell(struct arena *arena, const char *text, int width)
{
    if (width == 0)
        return "";
    return arena_printf(arena, "%*s%s%*s", GAP, "", text,
                        width - phrase_width(text), "");
}

static void draw_facts(struct page *page, const struct row *row,
                       const struct widths *widths, const char *lead,
                       const char *label)
{
    struct arena *arena = page->arena;
    int pad = widths->label - phrase_width(lead) - phrase_width(label);
    char *line = arena_printf(
        arena, "%s%s%*s%*s%s%s%*s%s", lead,
        page_paint(page, row->mark ? TONE_STRONG : TONE_PLAIN, label),
        larger(pad, 0), "", with_gap(widths->count), row->count,
        cell(arena, row->ranks, widths->ranks),
        cell(arena, row->nodes, widths->nodes), GAP, "",
        row->mark ? page_paint(page, TONE_ALARM, row->mark) : "");

    for (size_t end = strlen(line); end > 0 && line[end - 1] == ' '; end--)
        line[end - 1] = '\0';
    page_line(page, line);
}

static void draw_row(struct page *page, const struct row *row,
                     const struct widths *widths)
{
    struct arena *arena = page->arena;
    const char *lead = row->lead;
    size_t count = row->piece_count;
    size_t first = 0;

    if (label_width(row) > widths->label) {
        const char *second =
            arena_printf(arena, "%s" CONTINUATION, row->follow);
        int room = page->style.columns - phrase_width(lead);
        size_t last = fitting_tail(row->pieces, count,
                                   widths->label - phrase_width(second));

        /* The second line takes only what the first has no room for. */
        first = last < count && fitting_tail(row->pieces, count - 1, room) > 0
                    ? last
                    : count - 1;
        if (last == count)
            first = count;
        page_line(
            page,
            arena_printf(arena, "%s%s", lead,
                         page_paint(page, row->mark ? TONE_STRONG : TONE_PLAIN,
                                    elide(arena, row->pieces, first, room))));
        lead = first < count ? second : row->follow;
    }
    draw_facts(page, row, widths, lead,
               join(arena, row->pieces + first, count - first));
}

bool rows_draw(struct page *page, const struct row *rows, size_t count)
{
    struct widths widths = measure(rows, count, page->style.columns);

    for (size_t i = 0; i < count; i++)
        draw_row(page, &rows[i], &widths);
    return widths.nodes > 0;
}
