#include "daemon/service/verbs/lookup.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "daemon/job/document.h"

#define NOBODY INT64_MAX

struct search {
    struct store_filter filter;
    json_t *found; /* the "job" of each report that fits */
};

static int64_t number_of(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);

    return json_is_integer(value) && json_integer_value(value) >= 0
               ? json_integer_value(value)
               : STORE_ANY;
}

int64_t lookup_owner(const struct query *query)
{
    int64_t owner = number_of(query->arguments, "owner");
    uint64_t uid;

    if (text_to_number(field_raw(query->arguments, "user"), UINT32_MAX, &uid))
        owner = (int64_t)uid;
    if (query->admin)
        return owner;
    return owner == STORE_ANY || owner == query->uid ? query->uid : NOBODY;
}

bool lookup_fits_user(const struct query *query, const json_t *job)
{
    const char *user = field_raw(query->arguments, "user");
    int64_t owner = lookup_owner(query);
    uint64_t uid;

    return (owner == STORE_ANY || owner == number_of(job, "uid")) &&
           (!user || text_to_number(user, UINT32_MAX, &uid) ||
            field_is(job, "user", user));
}

static void add_live(void *owner, struct job *job)
{
    struct search *search = owner;
    const struct store_filter *filter = &search->filter;
    const Pb__JobKey *key = job_key(job);

    if (text_equal(key->id, filter->id) &&
        (filter->uid == STORE_ANY || filter->uid == key->uid) &&
        (filter->attempt == STORE_ANY || filter->attempt == key->attempt))
        json_array_append(search->found, job_document(job)->job);
}

static int64_t started_ms(const json_t *job)
{
    return clock_parse(json_string_value(json_object_get(job, "started")));
}

static bool has_better_claim(const json_t *a, const json_t *b)
{
    if (field_flag(a, "vouched") != field_flag(b, "vouched"))
        return field_flag(a, "vouched");
    return started_ms(a) > started_ms(b);
}

/* found must not be empty. */
static void choose(const json_t *found, Pb__JobKey *key)
{
    const json_t *best = json_array_get(found, 0);
    const json_t *each;
    size_t i;

    json_array_foreach (found, i, each) {
        if (has_better_claim(each, best))
            best = each;
    }
    json_array_foreach (found, i, each) {
        if (number_of(each, "uid") == number_of(best, "uid") &&
            number_of(each, "attempt") > number_of(best, "attempt"))
            best = each;
    }
    key->uid = (uint32_t)number_of(best, "uid");
    key->attempt = (uint32_t)number_of(best, "attempt");
}

bool lookup_job(struct query *query, Pb__JobKey *key)
{
    struct service *service = query->service;
    struct search search = {
        .filter = {service->config->cluster,
                   json_string_value(json_object_get(query->arguments, "id")),
                   lookup_owner(query), number_of(query->arguments, "attempt")},
    };
    struct error err = {"the query names no job"};
    bool any;

    if (search.filter.id)
        search.found = store_find_claims(service->reader, &search.filter, &err);
    if (!search.found) {
        query_fail(query, "%s", err.text);
        return false;
    }
    jobs_each(service->jobs, add_live, &search);
    for (size_t i = json_array_size(search.found); i-- > 0;)
        if (!lookup_fits_user(query, json_array_get(search.found, i)))
            json_array_remove(search.found, i);
    any = json_array_size(search.found) > 0;
    pb__job_key__init(key);
    key->id = (char *)search.filter.id;
    if (any)
        choose(search.found, key);
    else
        query_answer(query, json_null());
    json_decref(search.found);
    return any;
}

void lookup_read_stored(struct query *query, const Pb__JobKey *key,
                        recorder_task_fn *task)
{
    /* This overwrites whatever the caller said under that name. */
    json_object_set_new(query->arguments, "key",
                        xcheck(json_pack("{ss? ss sI sI}", "cluster",
                                         query->service->config->cluster, "id",
                                         key->id, "uid", (json_int_t)key->uid,
                                         "attempt", (json_int_t)key->attempt)));
    query_read_store(query, task);
}
