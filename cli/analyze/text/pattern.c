#include "cli/analyze/text/pattern.h"

#include <ctype.h>
#include <string.h>

#define MAX_WORD 1024

static size_t item_length(const char *text, char item, char stop)
{
    const unsigned char *p = (const unsigned char *)text;
    size_t n = 0;

    switch (item) {
    case 'd':
        while (n < 10 && isdigit(p[n]))
            n++;
        return n < 10 ? n : 0;
    case 'x':
    case 'X':
        while (n < 17 && isxdigit(p[n]))
            n++;
        return item == 'x' || n == 16 ? n : 0;
    case 'a':
        while (n < MAX_WORD && isalpha(p[n]))
            n++;
        return n;
    case 'w':
        while (n < MAX_WORD && (isalnum(p[n]) || p[n] == '_'))
            n++;
        return n;
    case 'h':
        while (n < 100 && (isalnum(p[n]) || char_among(text[n], "._-")))
            n++;
        return n;
    default:
        while (n < MAX_WORD && text[n] && text[n] != ' ' && text[n] != stop)
            n++;
        return n;
    }
}

const char *pattern_scan(const char *text, const char *pattern,
                         struct span *fields)
{
    for (const char *p = pattern; *p; p++) {
        if (*p == '%' && p[1] == 'e') {
            if (*text && *text != ' ')
                return NULL;
            p++;
        } else if (*p == '%') {
            size_t length = item_length(text, p[1], p[2]);

            if (length == 0)
                return NULL;
            if (fields)
                *fields++ = (struct span){text, length};
            text += length;
            p++;
        } else if (*p == '~' || (*p == ' ' && *text == ' ')) {
            while (*text == ' ')
                text++;
        } else if (*p == '$') {
            return text[strspn(text, " ")] ? NULL : text;
        } else if (*text++ != *p) {
            return NULL;
        }
    }
    return text;
}

const char *pattern_any(const char *text, const char *const *patterns)
{
    const char *end = NULL;

    while (*patterns && !end)
        end = pattern_match(text, *patterns++);
    return end;
}

struct span span_last_word(const char *start, const char *end)
{
    const char *word;

    while (end > start && end[-1] == ' ')
        end--;
    for (word = end; word > start && word[-1] != ' ' && end - word < MAX_WORD;)
        word--;
    return (struct span){word, end - word};
}

struct span span_first_word(const char *text)
{
    return (struct span){text, item_length(text, 'p', ' ')};
}

bool span_among(struct span word, const char *words)
{
    char padded[32] = " ";

    if (word.length == 0 || word.length > sizeof(padded) - 3)
        return false;
    memcpy(padded + 1, word.start, word.length);
    padded[word.length + 1] = ' ';
    return strstr(words, padded);
}

bool span_has(struct span span, const char *part)
{
    return memmem(span.start, span.length, part, strlen(part));
}
