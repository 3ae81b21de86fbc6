#include "common/hostlist.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Longer numbers are taken as text. */
#define MAX_DIGITS 9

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
