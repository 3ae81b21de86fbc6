#include "cli/analyze/text/markup/escapes.h"

#include <stdlib.h>
#include <string.h>

#include "cli/analyze/text/markup/chars.h"
#include "cli/analyze/text/prefix.h"
#include "cli/analyze/text/shape.h"

#define MAX_MARGIN 48 /* of quoting and prefixes */

static bool packs_trace(const char *text)
{
    for (const char *p = text; (p = strstr(p, "\\n"));) {
        const char *line = p += 2;

        for (; *p && *p != '\\' && p - line < MAX_MARGIN; p++) {
            struct shape shape;

            if (*p == '"')
                break;
            if (p > line && !char_among(p[-1], " :"))
                continue;
            shape = shape_of(p);
            if (shape.sure || shape_is_frame(shape.kind) || prefix_sure(p))
                return true;
        }
    }
    return false;
}

/* Decodes the escape at *text, and returns the end of what it wrote. */
static char *unescape(char *out, const char **text)
{
    static const char letters[] = "nrt\"\\/";
    const char *p = *text;
    const char *letter = p[1] ? strchr(letters, p[1]) : NULL;
    char digits[5] = "";

    if (letter) {
        *out++ = "\n\r\t\"\\/"[letter - letters];
        *text += 2;
        return out;
    }
    if (p[1] == 'u')
        memcpy(digits, p + 2, strnlen(p + 2, 4));
    if (strspn(digits, "0123456789abcdefABCDEF") == 4) {
        *text += 6;
        return chars_put(out, strtoul(digits, NULL, 16));
    }
    *out++ = *(*text)++;
    return out;
}

static void keep_strings(char *text)
{
    char *out = text;
    const char *p = text;

    while ((p = strchr(p, '"'))) {
        char *start = out;

        for (p++; *p && *p != '"';)
            if (*p == '\\')
                out = unescape(out, &p);
            else
                *out++ = *p++;
        p += *p == '"';
        if (memchr(start, ' ', out - start) || memchr(start, '\n', out - start))
            *out++ = '\n';
        else
            out = start;
    }
    *out = '\0';
}

void escapes_undo_json(char *text)
{
    static const char *const json[] = {"~{~\"%p\"~:", "~[~{~\"", "~[~\"", NULL};
    const char *p = text;
    char *out = text;

    if (pattern_any(text, json)) {
        keep_strings(text);
    } else if (packs_trace(text)) {
        if (pattern_match(text, "~\"")) {
            keep_strings(text);
            return;
        }
        while (*p)
            if (*p == '\\')
                out = unescape(out, &p);
            else
                *out++ = *p++;
        *out = '\0';
    }
}

bool escapes_undo_syslog(char *text)
{
    char *out = text;

    /* Some tools pad the index of a frame with zeros. */
    if (!strstr(text, "#012") ||
        pattern_match(text + strspn(text, "> "), "#012 0x"))
        return false;
    for (const char *p = text; *p;) {
        static const char *const codes[] = {"#011", "#012", "#015", NULL};
        const char *end = pattern_any(p, codes);

        if (end)
            *out++ = p[3] == '1' ? '\t' : '\n';
        else
            *out++ = *p;
        p = end ? end : p + 1;
    }
    *out = '\0';
    return true;
}
