#include "common/config/template.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define WORD DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static const struct placeholder {
    const char *name;
    const char *needs;
} placeholders[] = {
    {"job", "the job's id"},           {"user", "the name of the job's owner"},
    {"node", "a single culprit node"}, {"nodes", "a culprit node"},
    {"kind", "the incident's kind"},
};

/* The one whose name and closing brace text begins with, or NULL. */
static const struct placeholder *find_placeholder(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(placeholders); i++) {
        size_t length = strlen(placeholders[i].name);

        if (strncasecmp(text, placeholders[i].name, length) == 0 &&
            text[length] == '}')
            return &placeholders[i];
    }
    return NULL;
}

/* No option, list, range or path. PBS and LSF write an array's task as 7[3]. */
static bool is_plain(const char *text)
{
    if (strspn(text, WORD) == 0)
        return false;
    while (*(text += strspn(text, WORD ".+@-"))) {
        size_t digits = strspn(text + 1, DIGITS);

        if (*text != '[' || digits == 0 || text[1 + digits] != ']')
            return false;
        text += digits + 2;
    }
    return true;
}

static int put_value(FILE *out, const struct placeholder *placeholder,
                     const json_t *values, struct error *err)
{
    const json_t *value = json_object_get(values, placeholder->name);
    size_t count = json_is_array(value) ? json_array_size(value) : 1;

    for (size_t i = 0; i == 0 || i < count; i++) {
        const char *text = json_string_value(
            json_is_array(value) ? json_array_get(value, i) : value);

        if (!text)
            return error_set(err, "{%s} needs %s", placeholder->name,
                             placeholder->needs);
        if (!is_plain(text))
            return error_set(err, "{%s} would be '%.80s', not a plain name",
                             placeholder->name, text);
        fprintf(out, "%s%s", i > 0 ? "," : "", text);
    }
    return 0;
}

/* With NULL values it only checks. The caller frees the result. */
static char *fill_item(const char *item, const json_t *values,
                       struct error *err)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = xcheck(open_memstream(&text, &size));
    int rc = 0;

    for (const char *p = item; *p && rc == 0; p++) {
        const struct placeholder *placeholder = find_placeholder(p + 1);

        if (strchr("{}", *p) && p[1] == *p) {
            fputc(*p++, out);
        } else if (*p != '{') {
            fputc(*p, out);
        } else if (!placeholder) {
            rc = error_set(err,
                           "{job}, {user}, {node}, {nodes}, {kind} or {{ in "
                           "place of '%.*s'",
                           (int)strnlen(p, strcspn(p, "}") + 1), p);
        } else {
            rc = values ? put_value(out, placeholder, values, err) : 0;
            p += strlen(placeholder->name) + 1;
        }
    }
    fclose(out);
    if (rc == 0)
        return xcheck(text);
    free(text);
    return NULL;
}

static int check_item(const char *item, bool is_program, struct error *err)
{
    char *filled;

    if (!item)
        return error_set(err, "quotes around each argument");
    if (is_program && (*item != '/' || strchr(item, '{')))
        return error_set(err, "the program's absolute path first, with no "
                              "placeholder in it");
    filled = fill_item(item, NULL, err);
    if (!filled)
        return -1;
    free(filled);
    return 0;
}

int template_check(const char *text, struct error *err)
{
    json_t *items;
    int count;

    if (strlen(text) > TEMPLATE_MAX_BYTES)
        return error_set(err, "at most %d bytes", TEMPLATE_MAX_BYTES);
    items = json_loads(*text ? text : "[]", 0, NULL);
    count = (int)json_array_size(items);
    if (!json_is_array(items))
        count = error_set(err, "a list of arguments such as "
                               "[\"/usr/bin/scancel\", \"{job}\"]");
    for (int i = 0; i < count; i++) {
        if (check_item(json_string_value(json_array_get(items, i)), i == 0,
                       err) < 0)
            count = -1;
    }
    json_decref(items);
    return count;
}

json_t *template_fill(const char *text, const json_t *values, struct error *err)
{
    json_t *items = xcheck(json_loads(text, 0, NULL));

    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        char *filled = fill_item(json_string_value(item), values, err);

        if (!filled) {
            json_decref(items);
            return NULL;
        }
        json_string_set(item, filled);
        free(filled);
    }
    return items;
}
