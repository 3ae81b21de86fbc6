#include "common/report/field.h"

#include "common/base/text.h"
#include "common/hostlist.h"

const char *field_string(struct arena *arena, const json_t *value)
{
    const char *text = json_string_value(value);

    return text && *text ? text_scrub(arena_strdup(arena, text)) : NULL;
}

const char *field_text(struct arena *arena, const json_t *object,
                       const char *key)
{
    return field_string(arena, json_object_get(object, key));
}

const char *field_raw(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

bool field_is(const json_t *object, const char *key, const char *text)
{
    return text_equal(field_raw(object, key), text);
}

bool field_flag(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return json_is_true(value);
}

uint32_t field_count(const json_t *object, const char *key)
{
    json_int_t count = json_integer_value(json_object_get(object, key));

    return count < 0 || count > UINT32_MAX ? 0 : (uint32_t)count;
}

struct rankset field_ranks(struct arena *arena, const json_t *object,
                           const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    struct rankset ranks = {0};

    if (text)
        rankset_add_text(&ranks, text);
    return rankset_move(&ranks, arena);
}

const char *field_nodes(struct arena *arena, const json_t *object,
                        const char *key, size_t max_bytes)
{
    const json_t *list = json_object_get(object, key);
    const char **names =
        arena_alloc(arena, json_array_size(list), sizeof(*names));
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(list); i++) {
        names[count] = field_string(arena, json_array_get(list, i));
        count += names[count] != NULL;
    }
    return hostlist_text(names, count, max_bytes, arena);
}
