#include "common/store/history/filter.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/config/keys.h"
#include "common/config/spelling.h"
#include "common/hostlist.h"
#include "common/report/field.h"
#include "common/store/history/moment.h"

#define SPACES " \t\r\n"
#define MAX_TEXT_BYTES 16384
#define MAX_NODE_BYTES 256
#define SIGNATURE_DIGITS 16

static char *lower(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

static const char *nearest_kind(const char *word)
{
    const char *best = "unknown";

    for (size_t i = 0; key_kinds[i]; i++) {
        if (spelling_distance(word, key_kinds[i]) <
            spelling_distance(word, best))
            best = key_kinds[i];
    }
    /* "mismatch" is far from any kind, letter by letter. */
    for (size_t i = 0; spelling_distance(word, best) > 2 && key_kinds[i]; i++) {
        if (strstr(key_kinds[i], word))
            return key_kinds[i];
    }
    return best;
}

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length > 0 && strchr(SPACES, text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, SPACES);
}

static int read_kinds(struct filter *filter, char *text, struct error *err)
{
    filter->kinds = ",";
    for (char *word; (word = strsep(&text, ","));) {
        const char *kind;

        word = lower(trim(word));
        for (char *at = word; (at = strpbrk(at, " -"));)
            *at = '_';
        if (!*word)
            continue;
        kind = nearest_kind(word);
        if (!text_equal(kind, word))
            return error_set(err, "there is no kind '%.40s'; the nearest is %s",
                             word, kind);
        if (!strstr(filter->kinds, kind))
            filter->kinds =
                arena_printf(filter->arena, "%s%s,", filter->kinds, kind);
    }
    return filter->kinds[1] ? 0 : error_set(err, "expected a kind of incident");
}

static int read_signature(struct filter *filter, char *text, struct error *err)
{
    filter->signature = lower(text);
    if (strlen(text) > SIGNATURE_DIGITS ||
        text[strspn(text, "0123456789abcdef")])
        return error_set(err,
                         "expected up to %d hexadecimal digits, not '%.40s'",
                         SIGNATURE_DIGITS, text);
    return 0;
}

static int read_nodes(struct filter *filter, char *text, struct error *err)
{
    size_t count = 0;
    char **names = hostlist_expand(lower(text), &count, filter->arena, err);

    if (!names)
        return -1;
    filter->nodes = xcheck(json_object());
    for (size_t i = 0; i < count; i++)
        json_object_set(filter->nodes, names[i], json_true());
    return 0;
}

static int read_moment(const char *text, bool day_end, int64_t *wall_ms,
                       struct error *err)
{
    if (!moment_read(text, clock_wall_ms(), day_end, wall_ms))
        return error_set(err, "expected " MOMENT_EXAMPLES "; not '%.40s'",
                         text);
    return 0;
}

static int read_limit(struct filter *filter, const char *text,
                      struct error *err)
{
    uint64_t number;

    if (!text_to_number(text, INT64_MAX, &number) || number == 0)
        return error_set(err, "expected a whole number from 1, not '%.40s'",
                         text);
    filter->limit = MIN(number, FILTER_MAX_LIMIT);
    return 0;
}

static int read_cursor(struct filter *filter, char *text, struct error *err)
{
    uint64_t first, second;

    if (!text_to_number(strsep(&text, "."), INT64_MAX, &first) ||
        !text_to_number(text, INT64_MAX, &second))
        return error_set(err, "expected the \"next\" of an earlier answer");
    filter->after[0] = (int64_t)first;
    filter->after[1] = (int64_t)second;
    filter->has_cursor = true;
    return 0;
}

static int read_one(struct filter *filter, const char *name, char *text,
                    struct error *err)
{
    if (text_equal(name, "kind"))
        return read_kinds(filter, text, err);
    if (text_equal(name, "signature"))
        return read_signature(filter, text, err);
    if (text_equal(name, "node"))
        return read_nodes(filter, text, err);
    if (text_equal(name, "since"))
        return read_moment(text, false, &filter->since_ms, err);
    if (text_equal(name, "until"))
        return read_moment(text, true, &filter->until_ms, err);
    if (text_equal(name, "limit"))
        return read_limit(filter, text, err);
    if (text_equal(name, "cursor"))
        return read_cursor(filter, text, err);
    *(text_equal(name, "user") ? &filter->user : &filter->executable) = text;
    return 0;
}

/* What is missing, null or empty is left as it is. */
static int read_argument(struct filter *filter, const char *name,
                         const json_t *value, struct error *err)
{
    char *text = arena_strdup(filter->arena, json_string_value(value));

    if (!value || json_is_null(value))
        return 0;
    if (json_is_integer(value))
        text = arena_printf(filter->arena, "%lld", json_integer_value(value));
    if (!text || strlen(text) > MAX_TEXT_BYTES)
        return error_set(err, "expected text of up to %d bytes",
                         MAX_TEXT_BYTES);
    text = trim(text);
    return *text ? read_one(filter, name, text, err) : 0;
}

int filter_read(struct filter *filter, const json_t *arguments,
                struct error *err)
{
    static const char *const names[] = {"user",       "node",      "kind",
                                        "executable", "signature", "since",
                                        "until",      "limit",     "cursor"};
    const json_t *owner = json_object_get(arguments, "owner");
    struct error cause;

    *filter = (struct filter){
        .arena = arena_create(),
        .cluster = field_raw(arguments, "cluster"),
        .owner = json_is_integer(owner) ? json_integer_value(owner) : STORE_ANY,
        .since_ms = INT64_MIN,
        .until_ms = INT64_MAX,
        .live_ms = json_integer_value(json_object_get(arguments, "live_ms")),
        .limit = FILTER_DEFAULT_LIMIT,
        .with_totals = field_flag(arguments, "admin"),
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (read_argument(filter, names[i],
                          json_object_get(arguments, names[i]), &cause) < 0)
            return error_set(err, "%s: %s", names[i], text_scrub(cause.text));
    }
    if (filter->since_ms > filter->until_ms)
        return error_set(err, "until: the period would end before it begins");
    return 0;
}

void filter_clear(struct filter *filter)
{
    json_decref(filter->nodes);
    arena_destroy(filter->arena);
}

bool filter_has_node(const struct filter *filter, const char *name,
                     size_t length)
{
    char key[MAX_NODE_BYTES];
    char *domain;

    if (!filter->nodes)
        return true;
    length = MIN(length, sizeof(key) - 1);
    memcpy(key, name, length);
    key[length] = '\0';
    if (json_object_get(filter->nodes, lower(key)))
        return true;
    domain = strchr(key, '.');
    if (domain)
        *domain = '\0';
    return domain && json_object_get(filter->nodes, key);
}

bool filter_has_executable(const struct filter *filter, const char *path)
{
    const char *wanted = filter->executable;

    if (!wanted || !path)
        return !wanted;
    if (!strchr(wanted, '/'))
        path = text_basename(path);
    return text_equal(wanted, path) || fnmatch(wanted, path, 0) == 0;
}
