#include "cli/analyze/text/markup/chars.h"

#include <string.h>

#include "cli/analyze/text/pattern.h"

char *chars_put(char *out, uint32_t code)
{
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;

    if (code == 0 || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
        *out = '?';
        return out + 1;
    }
    *out++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
    while (more-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

/* A byte that begins no UTF-8 character stands for itself. */
static uint32_t take_code(const char **text)
{
    const unsigned char *p = (const unsigned char *)*text;
    int length = *p >= 0xf0 ? 4 : *p >= 0xe0 ? 3 : 2;
    uint32_t code = *p & (0x7fU >> length);

    ++*text;
    if (*p < 0xc2 || *p > 0xf4)
        return *p;
    for (int i = 1; i < length; i++) {
        if ((p[i] & 0xc0) != 0x80)
            return *p;
        code = code << 6 | (p[i] & 0x3f);
    }
    *text += length - 1;
    return code;
}

/* What stands for code, or NULL if it stays. Below 0xa0 are Windows-1252's. */
static const char *plain_form(uint32_t code)
{
    if (code == 0xa0 || (code >= 0x2000 && code <= 0x200a) || code == 0x202f ||
        code == 0x3000)
        return " ";
    if (code == 0x91 || code == 0x92 || code == 0x2018 || code == 0x2019)
        return "'";
    if (code == 0x93 || code == 0x94 || (code >= 0x201c && code <= 0x201e))
        return "\"";
    if (code == 0x96 || code == 0x97 || (code >= 0x2010 && code <= 0x2015) ||
        code == 0x2212)
        return "-";
    if (code == 0x85 || code == 0x2026)
        return "...";
    if (code == 0x2028 || code == 0x2029)
        return "\n";
    if (code < 0xa0 || code == 0xad || (code >= 0x200b && code <= 0x200f) ||
        (code >= 0x202a && code <= 0x202e) ||
        (code >= 0x2060 && code <= 0x2069) || code == 0xfeff)
        return "";
    return NULL;
}

/* The end of a terminal's escape sequence, real or spelled out, or NULL. */
static const char *skip_escape(const char *text)
{
    static const char *const spelled[] = {"^[[",    "#033[", "\\033[",
                                          "\\x1b[", "\\e[",  NULL};
    const char *p;

    if (*text != '\033') {
        p = pattern_any(text, spelled);
        p = p ? p + strspn(p, "0123456789;") : NULL;
        return p && char_among(*p, "mK") ? p + 1 : NULL;
    }
    p = text + 1;
    if (*p == ']') {
        p += strcspn(p, "\a\033\n");
        return p;
    }
    if (*p == '[')
        p += 1 + strspn(p + 1, "0123456789;:?<=>");
    else
        p += strspn(p, "()#");
    return p + (*p >= '0' && *p <= '~');
}

void chars_clean(char *out, const char *text)
{
    const char *line = out;

    while (*text) {
        const char *end =
            char_among(*text, "\033^#\\") ? skip_escape(text) : NULL;

        if (end) {
            text = end;
        } else if (*text >= ' ' && *text <= '~') {
            *out++ = *text++;
        } else if (*text == '\t') {
            do
                *out++ = ' ';
            while ((out - line) % CHARS_GROWTH != 0);
            text++;
        } else if (*text == '\n' || *text == '\r') {
            *out++ = '\n';
            line = out;
            text++;
        } else {
            uint32_t code = take_code(&text);
            const char *plain = plain_form(code);

            out = plain ? stpcpy(out, plain) : chars_put(out, code);
        }
    }
    *out = '\0';
}
