#include "common/hostlist.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Longer numbers are taken as text. */
#define MAX_DIGITS 9
#define MAX_NAME_BYTES 255
#define MAX_PART_BYTES 63 /* after brackets, which multiply it */
#define MAX_PARTS 9
#define SEPARATORS ", \t\r\n"

/* A name, split around the last number before its domain. */
struct host {
    const char *name;
    int prefix_length;
    int digits; /* 0 without a number */
    long number;
    const char *suffix;
};

static struct host split(const char *name)
{
    size_t end = strcspn(name, ".");
    size_t start;

    while (end > 0 && !isdigit((unsigned char)name[end - 1]))
        end--;
    for (start = end; start > 0 && isdigit((unsigned char)name[start - 1]);)
        start--;
    if (start == end || end - start > MAX_DIGITS)
        start = end = strlen(name);
    return (struct host){name, (int)start, (int)(end - start),
                         strtol(name + start, NULL, 10), name + end};
}

/* 0 for hosts that can share a pair of brackets. */
static int compare_family(const struct host *a, const struct host *b)
{
    int shorter = a->prefix_length < b->prefix_length ? a->prefix_length
                                                      : b->prefix_length;
    int order = strncmp(a->name, b->name, (size_t)shorter);

    if (order == 0)
        order = a->prefix_length - b->prefix_length;
    if (order == 0)
        order = (a->digits > 0) - (b->digits > 0);
    return order ? order : strcmp(a->suffix, b->suffix);
}

static int compare_hosts(const void *left, const void *right)
{
    const struct host *a = left;
    const struct host *b = right;
    int order = compare_family(a, b);

    if (order == 0)
        order = a->digits - b->digits;
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

int hostlist_compare(const char *a, const char *b)
{
    struct host left = split(a);
    struct host right = split(b);

    return compare_hosts(&left, &right);
}

/* Whether a range that starts at first, and so is padded like it, can take in
 * next after last. */
static bool continues(const struct host *first, const struct host *last,
                      const struct host *next)
{
    return compare_family(first, next) == 0 &&
           next->number == last->number + 1 &&
           next->digits ==
               snprintf(NULL, 0, "%0*ld", first->digits, next->number);
}

/* Writes the range at hosts[start], and returns the index after it. */
static size_t write_range(FILE *out, const struct host *hosts, size_t start,
                          size_t count)
{
    const struct host *first = &hosts[start];
    size_t end = start + 1;

    while (end < count && continues(first, &hosts[end - 1], &hosts[end]))
        end++;
    fprintf(out, "%0*ld", first->digits, first->number);
    if (end - start > 1)
        fprintf(out, "-%0*ld", first->digits, hosts[end - 1].number);
    return end;
}

/* Writes hosts, which are of one family. Returns false if it cut them short. */
static bool write_family(FILE *out, const struct host *hosts, size_t count,
                         size_t max_bytes)
{
    size_t next = 0;

    if (count == 1) {
        fputs(hosts->name, out);
        return true;
    }
    fprintf(out, "%.*s[", hosts->prefix_length, hosts->name);
    while (next < count) {
        size_t room = (size_t)hosts[next].digits + strlen(hosts->suffix) + 2;

        if (next > 0 && (size_t)ftell(out) + room > max_bytes)
            break;
        fputs(next > 0 ? "," : "", out);
        next = write_range(out, hosts, next, count);
    }
    fprintf(out, "%s]%s", next < count ? ",..." : "", hosts->suffix);
    return next == count;
}

static void write_hosts(FILE *out, const struct host *hosts, size_t count,
                        size_t max_bytes)
{
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_family(&hosts[start], &hosts[end]) == 0)
            end++;
        fputs(start > 0 ? "," : "", out);
        if (start > 0 &&
            (size_t)ftell(out) + strlen(hosts[start].name) > max_bytes) {
            fputs("...", out);
            return;
        }
        if (!write_family(out, hosts + start, end - start, max_bytes))
            return;
    }
}

char *hostlist_text(const char *const *names, size_t count, size_t max_bytes,
                    struct arena *arena)
{
    struct host *hosts = xcalloc(count, sizeof(*hosts));
    char *text = NULL;
    size_t size = 0;
    FILE *out = xcheck(open_memstream(&text, &size));
    size_t distinct = 0;

    for (size_t i = 0; i < count; i++)
        hosts[i] = split(names[i]);
    qsort(hosts, count, sizeof(*hosts), compare_hosts);
    for (size_t i = 0; i < count; i++) {
        if (distinct == 0 || compare_hosts(&hosts[distinct - 1], &hosts[i]))
            hosts[distinct++] = hosts[i];
    }
    write_hosts(out, hosts, distinct, max_bytes);
    fclose(out);
    free(hosts);
    return arena_take(arena, xcheck(text));
}

struct expansion {
    struct arena *arena;
    char **names;
    size_t count;
};

/* Steps past it. Returns its digits, or 0 if there is none. */
static int take_number(const char **text, long *number)
{
    size_t digits;

    *text += strspn(*text, " ");
    digits = strspn(*text, "0123456789");
    *number = strtol(*text, NULL, 10);
    *text += digits;
    *text += strspn(*text, " ");
    return digits <= MAX_DIGITS ? (int)digits : 0;
}

/* Adds to longer each of stems with each number of the range at *text. */
static int take_range(const char **text, const struct expansion *stems,
                      struct expansion *longer, struct error *err)
{
    long first, last;
    int digits = take_number(text, &first);

    last = first;
    if (digits > 0 && **text == '-') {
        ++*text;
        digits = take_number(text, &last) ? digits : 0;
    }
    if (digits == 0 || last < first || (**text != ',' && **text != ']'))
        return error_set(err, "expected rising ranges in brackets, as in "
                              "n[1-4,9]");
    if (longer->count + (size_t)(last - first + 1) * stems->count >
        HOSTLIST_MAX_NAMES)
        return error_set(err, "that is over %d names", HOSTLIST_MAX_NAMES);
    for (long number = first; number <= last; number++) {
        for (size_t i = 0; i < stems->count; i++)
            ARENA_APPEND(longer->arena, longer->names, longer->count,
                         arena_printf(longer->arena, "%s%0*ld", stems->names[i],
                                      digits, number));
    }
    return 0;
}

/* Lengthens each of stems by the brackets or the plain text at *text. */
static int take_part(const char **text, struct expansion *stems,
                     struct error *err)
{
    struct expansion longer = {.arena = stems->arena};
    size_t length = strcspn(*text, "[]" SEPARATORS);

    if (**text == ']')
        return error_set(err, "a ']' lacks its '['");
    if (length > (stems->count > 1 ? MAX_PART_BYTES : MAX_NAME_BYTES))
        return error_set(err, "a name is too long");
    if (length > 0) {
        for (size_t i = 0; i < stems->count; i++)
            stems->names[i] = arena_printf(stems->arena, "%s%.*s",
                                           stems->names[i], (int)length, *text);
        *text += length;
        return 0;
    }
    while (*(*text)++ != ']') {
        if (take_range(text, stems, &longer, err) < 0)
            return -1;
    }
    *stems = longer;
    return 0;
}

char **hostlist_expand(const char *text, size_t *count, struct arena *arena,
                       struct error *err)
{
    char **names = NULL;

    *count = 0;
    while (*(text += strspn(text, SEPARATORS))) {
        struct expansion stems = {.arena = arena};

        ARENA_APPEND(arena, stems.names, stems.count, arena_strdup(arena, ""));
        for (int parts = 0; *text && !strchr(SEPARATORS, *text); parts++) {
            if (parts == MAX_PARTS) {
                error_set(err, "a name has too many brackets");
                return NULL;
            }
            if (take_part(&text, &stems, err) < 0)
                return NULL;
        }
        if (*count + stems.count > HOSTLIST_MAX_NAMES) {
            error_set(err, "that is over %d names", HOSTLIST_MAX_NAMES);
            return NULL;
        }
        for (size_t i = 0; i < stems.count; i++)
            ARENA_APPEND(arena, names, *count, stems.names[i]);
    }
    if (!names)
        error_set(err, "expected names such as n17 or n[1-4,9]");
    return names;
}
