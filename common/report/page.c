#include "common/report/page.h"

#include <string.h>

#include "common/report/phrase.h"

enum {
    DEFAULT_COLUMNS = 80,
    LEAST_COLUMNS = 60,
    MOST_COLUMNS = 160,
};

struct page page_start(struct arena *arena, const struct render_style *style)
{
    struct page page = {.arena = arena, .style = *style};

    if (style->columns <= 0)
        page.style.columns = DEFAULT_COLUMNS;
    else if (style->columns < LEAST_COLUMNS)
        page.style.columns = LEAST_COLUMNS;
    else if (style->columns > MOST_COLUMNS)
        page.style.columns = MOST_COLUMNS;
    return page;
}

const char *page_paint(const struct page *page, enum tone tone,
                       const char *text)
{
    static const char *const codes[] = {
        [TONE_STRONG] = "1",     [TONE_FAINT] = "2",   [TONE_ALARM] = "1;31",
        [TONE_WARNING] = "1;33", [TONE_RELIEF] = "32", [TONE_CHOSEN] = "7",
    };

    if (!page->style.colour || tone == TONE_PLAIN)
        return text;
    return arena_printf(page->arena, "\033[%sm%s\033[0m", codes[tone], text);
}

void page_line(struct page *page, const char *line)
{
    ARENA_APPEND(page->arena, page->lines, page->count, line);
}

/* The bytes of text that fill width, ending at a space if there is one. */
static int fitting_bytes(const char *text, int width)
{
    int space = 0;
    int end = 0;

    for (; text[end]; end++) {
        if (text[end] == ' ')
            space = end;
        width -= phrase_byte_width(text[end]);
        if (width < 0)
            return space > 0 ? space : end;
    }
    return end;
}

void page_wrap(struct page *page, enum tone tone, const char *text,
               size_t max_lines)
{
    for (size_t line = 1; *text; line++) {
        const char *indent = line > 1 ? "  " : "";
        int width = page->style.columns - (int)strlen(indent);
        int bytes = fitting_bytes(text, width);
        bool cut = text[bytes] && line == max_lines && !page->style.full;

        if (cut)
            bytes = fitting_bytes(text, width - (int)strlen(" ..."));
        page_line(page,
                  page_paint(page, tone,
                             arena_printf(page->arena, "%s%.*s%s", indent,
                                          bytes, text, cut ? " ..." : "")));
        if (cut)
            return;
        text += bytes;
        text += strspn(text, " ");
    }
}

void page_append(struct page *page, const struct page *other)
{
    for (size_t i = 0; i < other->count; i++)
        page_line(page, other->lines[i]);
}

void page_write(const struct page *page, FILE *out)
{
    size_t size = 0;
    char *text;
    char *end;

    for (size_t i = 0; i < page->count; i++)
        size += strlen(page->lines[i]) + 1;
    end = text = arena_alloc(page->arena, size + 1, 1);
    for (size_t i = 0; i < page->count; i++) {
        end = stpcpy(end, page->lines[i]);
        *end++ = '\n';
    }
    fwrite(text, 1, size, out);
}
