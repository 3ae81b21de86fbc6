/* page.h - lines of a report, gathered so that they can be counted first and
 * then written in one piece, unbroken by the job's own output. */
#ifndef COMMON_PAGE_H
#define COMMON_PAGE_H

#include "common/base/arena.h"
#include "common/report/render.h"

enum tone {
    TONE_PLAIN,
    TONE_STRONG,
    TONE_FAINT,
    TONE_ALARM,
    TONE_WARNING,
    TONE_RELIEF,
    TONE_CHOSEN,
};

/* The arena owns its lines. */
struct page {
    struct arena *arena;
    struct render_style style;
    const char **lines;
    size_t count;
};

/* An empty page, whose columns are brought within what can be laid out. */
struct page page_start(struct arena *arena, const struct render_style *style);

/* text in that tone, if the page has colour. */
const char *page_paint(const struct page *page, enum tone tone,
                       const char *text);

/* Adds line as it is. */
void page_line(struct page *page, const char *line);

/* Adds text, broken at spaces to fit the columns. Unless the style is full, it
 * is cut short after max_lines. */
void page_wrap(struct page *page, enum tone tone, const char *text,
               size_t max_lines);

void page_append(struct page *page, const struct page *other);
void page_write(const struct page *page, FILE *out);

#endif
