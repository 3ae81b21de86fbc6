#include "daemon/alerts/verbs.h"

#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/store/silences.h"
#include "daemon/alerts/alerts.h"

#include <string.h>

#define MAX_TEXT_BYTES 1000
#define DAY_MS INT64_C(86400000)

static void on_tested(void *query, const json_t *outcomes)
{
    query_answer(query, outcomes);
}

void verbs_alert_test(struct query *query)
{
    struct service *service = query->service;
    struct error err;

    if (alerts_test(service->alerts, field_raw(query->arguments, "name"),
                    service->config->cluster, on_tested, query, &err) < 0)
        query_fail(query, "%s", err.text);
}

static int copy_text(json_t *silence, const json_t *argument, const char *name,
                     struct error *err)
{
    struct arena *arena = arena_create();
    const char *text = field_text(arena, argument, name);
    int rc = 0;

    if (text && strlen(text) > MAX_TEXT_BYTES)
        rc = error_set(err, "the %s is over the limit of %d bytes", name,
                       MAX_TEXT_BYTES);
    else if (text)
        json_object_set_new(silence, name, json_string(text));
    arena_destroy(arena);
    return rc;
}

static int fill_silence(json_t *silence, const json_t *argument,
                        int64_t wall_ms, struct error *err)
{
    json_int_t for_ms = sql_number(argument, "for_ms");
    char time[CLOCK_TEXT_SIZE];

    for (const char *const *name = silences_matchers; *name; name++) {
        if (copy_text(silence, argument, *name, err) < 0)
            return -1;
    }
    if (!json_object_size(silence))
        return error_set(err, "a silence needs something to match");
    if (for_ms <= 0 || for_ms > SILENCES_MAX_DAYS * DAY_MS)
        return error_set(err, "a silence lasts from 1ms to %dd",
                         SILENCES_MAX_DAYS);
    json_object_set_new(silence, "uid",
                        json_integer(sql_number(argument, "uid")));
    json_object_set_new(silence, "created",
                        json_string(clock_format(wall_ms, time)));
    json_object_set_new(silence, "expires",
                        json_string(clock_format(wall_ms + for_ms, time)));
    return copy_text(silence, argument, "comment", err);
}

static json_t *add(struct store *store, const json_t *argument,
                   struct error *err)
{
    json_t *silence = xcheck(json_object());
    int64_t wall_ms = clock_wall_ms();
    json_t *result = NULL;

    if (fill_silence(silence, argument, wall_ms, err) == 0) {
        struct sql *sql = sql_begin(store);
        bool added = silences_add(sql, silence, wall_ms);

        result = sql_end(sql, added ? silence : NULL, err);
    }
    json_decref(silence);
    if (!json_is_null(result))
        return result;
    error_set(err, "there are %d silences already", SILENCES_MAX);
    return NULL;
}

void verbs_silence_add(struct query *query)
{
    query_hand_to_store(query, add);
}

static json_t *list(struct store *store, const json_t *argument,
                    struct error *err)
{
    struct sql *sql = sql_begin_reading(store);

    (void)argument;
    return sql_end(sql, silences_list(sql, clock_wall_ms()), err);
}

void verbs_silence_list(struct query *query)
{
    query_hand_to_store(query, list);
}

static json_t *remove_one(struct store *store, const json_t *argument,
                          struct error *err)
{
    json_int_t id = sql_number(argument, "id");
    struct sql *sql = sql_begin(store);
    bool found = silences_remove(sql, id, clock_wall_ms());
    json_t *result = sql_end(sql, NULL, err);

    if (!result || found)
        return result;
    error_set(err, "there is no silence %lld; see 'jobpulse silence list'", id);
    return NULL;
}

void verbs_silence_remove(struct query *query)
{
    struct alerts *alerts = query->service->alerts;

    query_hand_to_store(query, remove_one);
    alerts_review(alerts);
}
