#include "common/base/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

/* The length of the printable character at p, or 0 if there is none. */
static int printable_length(const unsigned char *p)
{
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    int length = *p >= 0xf0 ? 4 : *p >= 0xe0 ? 3 : 2;
    uint32_t code = *p & (0x7fU >> length);

    if (*p < 0x80)
        return *p >= ' ' && *p != 0x7f;
    if (*p < 0xc0 || *p > 0xf4)
        return 0;
    for (int i = 1; i < length; i++) {
        if ((p[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (p[i] & 0x3f);
    }
    if (code < least[length] || code > 0x10ffff ||
        (code >= 0xd800 && code <= 0xdfff) ||
        (code >= 0x2028 && code <= 0x202e) ||
        (code >= 0x2066 && code <= 0x2069))
        return 0;
    return length;
}

char *text_scrub(char *text)
{
    for (char *p = text; p && *p;) {
        int length;

        while (*p >= ' ' && *p < 0x7f)
            p++;
        if (!*p)
            break;
        length = printable_length((const unsigned char *)p);
        if (length == 0)
            *p++ = '?';
        p += length;
    }
    return text;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_basename(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

bool text_to_number(const char *text, uint64_t max, uint64_t *number)
{
    uint64_t value = 0;

    if (!text || !*text)
        return false;
    for (; *text; text++) {
        if (*text < '0' || *text > '9' ||
            __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *text - '0', &value) || value > max)
            return false;
    }
    *number = value;
    return true;
}

bool text_matches(const char *patterns, const char *separators,
                  const char *text)
{
    char *copy = xstrdup(patterns);
    char *rest = copy;
    bool found = false;

    for (char *each; text && !found && (each = strsep(&rest, separators));)
        found = *each && fnmatch(each, text, FNM_CASEFOLD) == 0;
    free(copy);
    return found;
}
