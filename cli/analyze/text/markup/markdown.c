#include "cli/analyze/text/markup/markdown.h"

#include <string.h>

#include "cli/analyze/text/prefix.h"
#include "cli/analyze/text/shape.h"

/* Makes a line of each cell. */
static void open_table_row(char *text)
{
    char *first = text + strspn(text, " ");
    struct span last = span_last_word(text, text + strlen(text));

    if (*first == '|' && strspn(first, "|-: ") == strlen(first)) {
        *text = '\0';
        return;
    }
    /* A <br> in a cell leaves the row's ends on different lines. */
    if (*first != '|' && !span_among(last, " | "))
        return;
    for (char *p = first; (p = strchr(p, '|')); p++)
        if (p == first || (p[-1] == ' ' && (p[1] == ' ' || !p[1])))
            *p = '\n';
}

static bool opens_code(const char *text)
{
    static const char *const ranks[] = {"~%d: ", "[%d] ", NULL};

    return shape_of(text).kind != SHAPE_NONE || prefix_sure(text) ||
           pattern_any(text, ranks);
}

/* The end of a mark at text that opens or closes code, or NULL. lldb has a
 * backtick in mid-frame, which stays. */
static const char *skip_code_mark(const char *text, bool starts_word,
                                  bool *in_code)
{
    static const char *const fences[] = {"```%w$",    "```",        "{code}",
                                         "{code:%p}", "{noformat}", NULL};
    const char *end = pattern_any(text, fences);

    if (end)
        return end + strspn(end, "`");
    if (*text != '`')
        return NULL;
    if (*in_code && (!text[1] || char_among(text[1], " .,\n")))
        *in_code = false;
    else if (starts_word && (opens_code(text + 1 + strspn(text + 1, " ")) ||
                             (text[1] && !strchr(text + 1, ' ') &&
                              pattern_match(text + 1, "%p`")) ||
                             text[1] == ' '))
        *in_code = true;
    else
        return NULL;
    return text + 1;
}

void markdown_strip(char *text, bool *in_code)
{
    static const char *const at_signs[] = {"_at_entry", "_at__at_GLIBC",
                                           "_at_GLIBC", "_at_plt", NULL};
    char *out = text;

    open_table_row(text);
    for (const char *p = text; *p;) {
        struct span fields[2];
        const char *end;

        if (!char_among(*p, "`{[_\\")) {
            *out++ = *p++;
        } else if ((end = skip_code_mark(
                        p, out == text || char_among(out[-1], " \n"),
                        in_code))) {
            *out++ = '\n';
            p = end;
        } else if ((end = pattern_scan(p, "[#%d](http%p)", fields))) {
            memmove(out, p + 1, fields[0].length + 1);
            out += fields[0].length + 1;
            p = end;
        } else if (pattern_any(p, at_signs)) {
            /* List archives hide whatever looks like an address. */
            *out++ = '@';
            p += strlen("_at_");
        } else {
            p += *p == '\\' && char_among(p[1], "_#*<>[]");
            *out++ = *p++;
        }
    }
    *out = '\0';
}
