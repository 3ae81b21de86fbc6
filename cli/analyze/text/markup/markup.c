#include "cli/analyze/text/markup/markup.h"

#include <stdlib.h>
#include <string.h>

#include "cli/analyze/text/markup/chars.h"
#include "cli/analyze/text/markup/escapes.h"
#include "cli/analyze/text/markup/html.h"
#include "cli/analyze/text/markup/markdown.h"

#define MAX_HEADER 256

struct markup {
    struct unwrap *unwrap;
    uint64_t part;
    struct html html;
    unsigned blockquotes;
    bool in_code;
    char header[MAX_HEADER]; /* syslog's, for each line of its message */
    char stripped[2 * RAW_LINE_MAX + 1];
    char cleaned[2 * RAW_LINE_MAX * CHARS_GROWTH + 1];
};

struct markup *markup_create(struct unwrap *unwrap)
{
    struct markup *markup = xcalloc(1, sizeof(*markup));

    markup->unwrap = unwrap;
    return markup;
}

/* Returns the length of the quoting before text, and adds to depth. */
static size_t measure_quoting(const char *text, unsigned *depth)
{
    const char *p = text;

    /* A frame that was cut may go on with ">)" or ">::". */
    for (const char *end;
         (end = pattern_match(p, "~>")) && !char_among(*end, "),:");) {
        ++*depth;
        p = end;
    }
    return p - text + (p > text && *p == ' ');
}

static void add_line(struct markup *markup, char *text, struct place place)
{
    size_t margin;

    if (strcmp(text, HTML_QUOTE) == 0) {
        markup->blockquotes++;
        return;
    }
    if (strcmp(text, HTML_UNQUOTE) == 0) {
        markup->blockquotes -= markup->blockquotes > 0;
        return;
    }
    place.depth = markup->blockquotes;
    margin = measure_quoting(text, &place.depth);
    text += margin;
    markdown_strip(text, &markup->in_code);
    for (const char *line; (line = strsep(&text, "\n"));) {
        char *headed = NULL;

        if (!line[strspn(line, " ")])
            continue;
        if (*markup->header)
            headed = xasprintf("%s %s", markup->header, line);
        unwrap_add(markup->unwrap, headed ? headed : line, margin, place);
        free(headed);
    }
}

void markup_add(struct markup *markup, char *text, struct place place)
{
    char *rest = markup->cleaned;
    const char *body;

    if (place.part != markup->part) {
        markup->part = place.part;
        markup->html = (struct html){0};
        markup->blockquotes = 0;
        markup->in_code = false;
    }
    *markup->header = '\0';
    escapes_undo_json(text);
    body = escapes_undo_syslog(text) ? prefix_syslog(text) : NULL;
    if (body && body - text < MAX_HEADER)
        *(char *)mempcpy(markup->header, text, body - text) = '\0';
    else
        body = text;
    html_strip(&markup->html, markup->stripped, body);
    chars_clean(markup->cleaned, markup->stripped);
    for (char *line; (line = strsep(&rest, "\n"));)
        add_line(markup, line, place);
}
