#include "cli/analyze/text/markup/html.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/analyze/text/markup/chars.h"
#include "cli/analyze/text/pattern.h"
#include "common/base/alloc.h"

#define MAX_TAG 2048

static const char blocks[] =
    " br p div pre tr td th li ul ol hr h1 h2 h3 h4 table tbody thead html head"
    " body meta title details summary blockquote style script !doctype ";
static const char inlines[] =
    " span code tt font a b i u em strong o:p wbr img samp ";

/* The name of the tag at text in lower case, or nothing if it is none. */
static struct span tag_name(const char *text, char *name, size_t size)
{
    const char *p = text + 1 + (text[1] == '/');
    size_t length = 0;

    for (;
         length < size && (isalnum((unsigned char)*p) || char_among(*p, ":!"));
         p++)
        name[length++] = (char)tolower((unsigned char)*p);
    if (*p && *p != '>' && *p != '/' && !pattern_match(p, " %p=") &&
        !pattern_match(p, " /") && *name != '!')
        length = 0;
    return (struct span){name, length};
}

/* Returns the end of the tag at text, or NULL if it is none. */
static const char *take_tag(struct html *html, char **out, const char *text,
                            bool after_name)
{
    char buffer[12] = "";
    struct span name = tag_name(text, buffer, sizeof(buffer));
    bool block = span_among(name, blocks);
    bool closing = text[1] == '/';
    size_t reach;
    const char *end;

    if (!block && !span_among(name, inlines))
        return NULL;
    reach = strnlen(text, MAX_TAG);
    end = memchr(text, '>', reach);
    /* "Grid<b>" is a template, and gdb names an address "<table>". */
    if (after_name && end == text + name.length + 1 &&
        !span_among(name, " br wbr div span o:p blockquote ") &&
        !memmem(text, reach, "</", 2))
        return NULL;
    /* A terminal may have cut "<unavailable>" after its first letter. */
    if (!end && (reach == MAX_TAG || (!html->tagged && !strchr(text, '='))))
        return NULL;
    html->tagged = true;
    html->tag_lines = end ? 0 : 8;
    if (span_among(name, " style script title "))
        html->hidden = !closing;
    if (block)
        *(*out)++ = '\n';
    if (span_among(name, " blockquote "))
        *out = stpcpy(*out, closing ? HTML_UNQUOTE "\n" : HTML_QUOTE "\n");
    return end ? end + 1 : text + reach;
}

/* Returns the end of the entity whose name begins at text, or NULL. */
static const char *take_entity(char **out, const char *text)
{
    static const struct {
        const char *name;
        char meaning;
    } named[] = {{"lt;", '<'},    {"gt;", '>'},     {"quot;", '"'},
                 {"apos;", '\''}, {"nbsp;", ' '},   {"ndash;", '-'},
                 {"mdash;", '-'}, {"lsquo;", '\''}, {"rsquo;", '\''},
                 {"ldquo;", '"'}, {"rdquo;", '"'}};
    const char *start = text;
    const char *end;

    /* Trackers escape what was escaped before. */
    while ((end = pattern_match(text, "amp;")))
        text = end;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if ((end = pattern_match(text, named[i].name))) {
            *(*out)++ = named[i].meaning;
            return end;
        }
    if ((end = pattern_match(text, "#%d;")))
        *out = chars_put(*out, strtoul(text + 1, NULL, 10));
    else if ((end = pattern_match(text, "#x%x;")))
        *out = chars_put(*out, strtoul(text + 2, NULL, 16));
    else if (text > start)
        *(*out)++ = '&', end = text;
    return end;
}

void html_strip(struct html *html, char *out, const char *text)
{
    const char *p = text;

    if (html->tag_lines > 0) {
        p = strchrnul(text, '>');
        html->tag_lines = *p ? 0 : html->tag_lines - 1;
        p += *p == '>';
    }
    while (*p) {
        const char *end = NULL;

        if (*p == '<')
            end = take_tag(html, &out, p,
                           p > text &&
                               (isalnum((unsigned char)p[-1]) || p[-1] == ' '));
        else if (*p == '&' && !html->hidden)
            end = take_entity(&out, p + 1);
        if (!end && !html->hidden)
            *out++ = *p;
        p = end ? end : p + 1;
    }
    *out = '\0';
}
