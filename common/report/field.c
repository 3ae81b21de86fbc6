#include "common/report/field.h"

#include <time.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/hostlist.h"
#include "common/report/phrase.h"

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

const char *field_text_or(struct arena *arena, const json_t *object,
                          const char *key, const char *otherwise)
{
    const char *text = field_text(arena, object, key);

    return text ? text : otherwise;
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

double field_real(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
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
    size_t count;
    const char **names = field_list(arena, object, key, &count);

    return hostlist_text(names, count, max_bytes, arena);
}

const char **field_list(struct arena *arena, const json_t *object,
                        const char *key, size_t *count)
{
    const json_t *array = json_object_get(object, key);
    const char **texts =
        arena_alloc(arena, json_array_size(array), sizeof(*texts));

    *count = 0;
    for (size_t i = 0; i < json_array_size(array); i++) {
        texts[*count] = field_string(arena, json_array_get(array, i));
        *count += texts[*count] != NULL;
    }
    return texts;
}

const char *field_minute(struct arena *arena, const json_t *object,
                         const char *key)
{
    int64_t wall_ms = clock_parse(field_raw(object, key));
    time_t seconds = wall_ms / 1000;
    char text[CLOCK_TEXT_SIZE];
    struct tm local;

    tzset();
    if (wall_ms < 0 || !localtime_r(&seconds, &local) ||
        strftime(text, sizeof(text), "%Y-%m-%d %H:%M", &local) == 0)
        return FIELD_NONE;
    return arena_strdup(arena, text);
}

const char *field_owner(struct arena *arena, const json_t *job)
{
    const char *user = field_text(arena, job, "user");

    return user ? user : arena_printf(arena, "%u", field_count(job, "uid"));
}

const char *field_age(struct arena *arena, const json_t *job)
{
    int64_t started_ms = clock_parse(field_raw(job, "started"));
    int64_t age_ms = clock_wall_ms() - started_ms;

    return started_ms < 0 || age_ms < 0
               ? FIELD_NONE
               : phrase_duration(arena, (double)age_ms / 1000);
}

const char *field_culprits(struct arena *arena, const json_t *incident)
{
    struct rankset ranks = field_ranks(arena, incident, "culprit_ranks");
    uint32_t total = field_count(incident, "culprit_count");
    uint32_t known = rankset_count(&ranks);
    size_t count;
    const char **names =
        field_list(arena, incident, "culprit_processes", &count);

    if (total <= known)
        return phrase_ranks(arena, &ranks);
    return arena_printf(arena, "%s%s%s",
                        known ? phrase_ranks(arena, &ranks) : "",
                        known ? " and " : "",
                        phrase_processes(arena, total - known, names, count));
}

const char *field_cell(struct arena *arena, const json_t *object,
                       const char *key)
{
    return field_text_or(arena, object, key, FIELD_NONE);
}

const char *field_name(struct arena *arena, const json_t *object,
                       const char *key, const char *otherwise)
{
    const char *name = field_text(arena, object, key);

    return name ? phrase_cut(arena, name, FIELD_NAME_WIDTH) : otherwise;
}

const char *field_job_title(struct arena *arena, const json_t *job)
{
    const char *id = field_name(arena, job, "id", NULL);

    return id ? arena_printf(arena, "job %s", id) : "the job";
}

const char *field_time_between(struct arena *arena, const json_t *object,
                               const char *from, const char *to)
{
    int64_t start_ms = clock_parse(field_text(arena, object, from));
    int64_t end_ms = clock_parse(field_text(arena, object, to));

    if (start_ms < 0 || end_ms < start_ms)
        return NULL;
    return phrase_duration(arena, (double)(end_ms - start_ms) / 1000);
}
