#include "common/config/value.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/config/template.h"

#define MAX_TEXT_BYTES 255
#define MAX_LIST_BYTES 4096
#define MAX_URL_BYTES 2048
#define MAX_DURATION_MS 1e15
#define DIGITS "0123456789"
#define SPACES " \t"

static const struct unit {
    double ms;
    const char *names[6];
} units[] = {
    {1, {"ms", "msec", "millisecond", "milliseconds"}},
    {1e3, {"s", "sec", "secs", "second", "seconds"}},
    {60e3, {"m", "min", "mins", "minute", "minutes"}},
    {3600e3, {"h", "hr", "hrs", "hour", "hours"}},
    {86400e3, {"d", "day", "days"}},
};

/* The index of the first length bytes of text among words, or -1. */
static int find_word(const char *const *words, const char *text, size_t length)
{
    for (int i = 0; words[i]; i++)
        if (strlen(words[i]) == length &&
            strncasecmp(words[i], text, length) == 0)
            return i;
    return -1;
}

/* Reads a plain decimal at *text and moves past it. Unlike strtod(), it knows
 * no locale, sign, exponent or "nan". */
static bool read_decimal(const char **text, double *number)
{
    const char *p = *text;
    double scale = 1;

    if (strspn(p + (*p == '.'), DIGITS) == 0)
        return false;
    for (*number = 0; *p >= '0' && *p <= '9'; p++)
        *number = *number * 10 + (*p - '0');
    if (*p == '.') {
        for (p++; *p >= '0' && *p <= '9'; p++) {
            *number = *number * 10 + (*p - '0');
            scale *= 10;
        }
    }
    *number /= scale;
    *text = p;
    return isfinite(*number);
}

static bool to_number(const char *text, double *number)
{
    return read_decimal(&text, number) && *text == '\0';
}

/* Reads a unit at *text and moves past it. Returns 0 if there is none. */
static double read_unit(const char **text)
{
    const char *word = *text + strspn(*text, SPACES);
    size_t length = strcspn(word, DIGITS SPACES);

    *text = word + length + strspn(word + length, SPACES);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (find_word(units[i].names, word, length) >= 0)
            return units[i].ms;
    return 0;
}

/* Each term needs a smaller unit than the one before, so that "1h30" and
 * "1m1m" are refused and not guessed at. */
static bool sum_terms(const char *text, double *ms)
{
    double previous = INFINITY;

    *ms = 0;
    do {
        double amount, unit;

        if (!read_decimal(&text, &amount))
            return false;
        unit = read_unit(&text);
        if (unit == 0 || unit >= previous)
            return false;
        *ms += amount * unit;
        previous = unit;
    } while (*text);
    return true;
}

bool value_to_duration(const char *text, int64_t *ms)
{
    double total;

    if (to_number(text, &total))
        total *= 1000;
    else if (!sum_terms(text, &total))
        return false;
    *ms = llround(fmin(total, MAX_DURATION_MS));
    return true;
}

static int store_duration(int64_t *field, const struct key *key,
                          const char *text, struct error *err)
{
    int64_t ms, least, most;

    if (!value_to_duration(text, &ms))
        return error_set(err, "a duration such as 90, 90s, 500ms, 5m or 1h30m");
    if ((value_to_duration(key->least, &least) && ms < least) ||
        (value_to_duration(key->most, &most) && ms > most))
        return error_set(err, "a duration from %s to %s", key->least,
                         key->most);
    *field = ms;
    return 0;
}

static bool to_size(const char *text, double *bytes)
{
    static const char *const prefixes[] = {"k", "m", "g", "t", NULL};
    static const char *const endings[] = {"", "b", "ib", NULL};
    int power;

    if (!read_decimal(&text, bytes))
        return false;
    text += strspn(text, SPACES);
    power = find_word(prefixes, text, 1) + 1;
    text += power > 0;
    *bytes = ldexp(*bytes, 10 * power);
    return find_word(endings, text, strlen(text)) >= 0;
}

static int store_size(int64_t *field, const struct key *key, const char *text,
                      struct error *err)
{
    double bytes, least, most;

    if (!to_size(text, &bytes))
        return error_set(err, "a size such as 500MiB or 2GiB");
    if ((to_size(key->least, &least) && bytes < least) ||
        (to_size(key->most, &most) && bytes > most))
        return error_set(err, "a size from %s to %s", key->least, key->most);
    *field = llround(bytes);
    return 0;
}

static int store_number(double *field, const struct key *key, const char *text,
                        struct error *err)
{
    double number, least, most;

    if (!to_number(text, &number))
        return error_set(err, "a number such as 2 or 1.5");
    if ((to_number(key->least, &least) && number < least) ||
        (to_number(key->most, &most) && number > most))
        return error_set(err, "a number from %s to %s", key->least, key->most);
    *field = number;
    return 0;
}

static int store_bool(bool *field, const char *text, struct error *err)
{
    static const char *const words[] = {"false", "true", "no", "yes",
                                        "off",   "on",   NULL};
    int index = find_word(words, text, strlen(text));

    if (index < 0)
        return error_set(err, "true or false (or yes, no, on, off)");
    *field = index % 2 == 1;
    return 0;
}

static int store_choice(unsigned *field, const struct key *key,
                        const char *text, struct error *err)
{
    int index = find_word(key->choices, text, strlen(text));

    if (index >= 0) {
        *field = (unsigned)index;
        return 0;
    }
    error_set(err, "one of %s", key->choices[0]);
    for (size_t i = 1; key->choices[i]; i++)
        error_set(err, "%s, %s", err->text, key->choices[i]);
    return -1;
}

static int store_text(char **field, const char *text, struct error *err)
{
    char *copy = text_scrub(xstrdup(text));

    if (!*text || strlen(text) > MAX_TEXT_BYTES || strcmp(copy, text) != 0) {
        free(copy);
        return error_set(err, "one line of printable text, 1 to %d bytes",
                         MAX_TEXT_BYTES);
    }
    free(*field);
    *field = copy;
    return 0;
}

int value_check_url(const char *text, struct error *err)
{
    size_t scheme = strncasecmp(text, "https://", 8) == 0  ? 8
                    : strncasecmp(text, "http://", 7) == 0 ? 7
                                                           : 0;
    bool plain = strlen(text) <= MAX_URL_BYTES;

    for (const unsigned char *p = (const unsigned char *)text; *p; p++)
        plain &= *p > ' ' && *p <= '~';
    if (scheme && plain && !strchr("/?#:", text[scheme]))
        return 0;
    return error_set(err,
                     "a URL that begins with http:// or https:// and a host, "
                     "of up to %d ASCII characters without spaces",
                     MAX_URL_BYTES);
}

static int store_url(char **field, const char *text, struct error *err)
{
    if (value_check_url(text, err) < 0)
        return -1;
    free(*field);
    *field = xstrdup(text);
    return 0;
}

/* Cuts the spaces around item, and then any quotes. */
static char *bare_item(char *item)
{
    size_t length;

    item += strspn(item, SPACES);
    length = strlen(item);
    while (length > 0 && strchr(SPACES, item[length - 1]))
        length--;
    if (length >= 2 && strchr("\"'", *item) && item[length - 1] == *item) {
        item++;
        length -= 2;
    }
    item[length] = '\0';
    return item;
}

static int store_list(char **field, const char *text, struct error *err)
{
    size_t length = strlen(text);
    char *copy = text_scrub(xstrdup(text));
    char *rest = copy;
    char *end;

    if (length > MAX_LIST_BYTES || strcmp(copy, text) != 0) {
        free(copy);
        return error_set(err, "a list such as a,b of up to %d printable bytes",
                         MAX_LIST_BYTES);
    }
    /* As in the file: [a, b]. A pattern may have brackets of its own. */
    if (*copy == '[' && strchr(copy, ']') == copy + length - 1) {
        copy[length - 1] = '\0';
        rest++;
    }
    free(*field);
    *field = end = xcalloc(length + 1, 1);
    for (char *item; (item = strsep(&rest, ","));) {
        item = bare_item(item);
        if (*item && end != *field)
            *end++ = ',';
        end = stpcpy(end, item);
    }
    free(copy);
    return 0;
}

static int check_items(const char *list, const struct key *key,
                       struct error *err)
{
    char *copy = xstrdup(list);
    char *rest = copy;
    unsigned index;
    int rc = 0;

    for (const char *item; rc == 0 && (item = strsep(&rest, ","));)
        rc = *item ? store_choice(&index, key, item, err) : 0;
    free(copy);
    return rc < 0 ? error_set(err, "each item to be %s", err->text) : 0;
}

static int store_command(char **field, const char *text, struct error *err)
{
    int count = template_check(text, err);

    if (count < 0)
        return -1;
    free(*field);
    *field = count > 0 ? xstrdup(text) : NULL;
    return 0;
}

int value_store(struct config *config, const struct key *key, const char *text,
                struct error *err)
{
    void *field = (char *)config + key->offset;

    switch (key->type) {
    case KEY_DURATION:
        return store_duration(field, key, text, err);
    case KEY_SIZE:
        return store_size(field, key, text, err);
    case KEY_NUMBER:
        return store_number(field, key, text, err);
    case KEY_BOOL:
        return store_bool(field, text, err);
    case KEY_CHOICE:
        return store_choice(field, key, text, err);
    case KEY_LIST:
        if (store_list(field, text, err) < 0)
            return -1;
        return key->choices ? check_items(*(char **)field, key, err) : 0;
    case KEY_COMMAND:
        return store_command(field, text, err);
    case KEY_URL:
        return store_url(field, text, err);
    case KEY_TEXT:
        break;
    }
    return store_text(field, text, err);
}
