#include "daemon/service/verbs/activity.h"

#include "common/base/clock.h"
#include "common/store/activity.h"
#include "daemon/service/verbs/lookup.h"

static json_t *read_stored(struct store *store, const json_t *arguments,
                           struct error *err)
{
    return store_get_activity(store, json_object_get(arguments, "key"), err);
}

void activity_query(struct query *query)
{
    struct job *job;
    json_t *activity;
    Pb__JobKey key;

    if (!lookup_job(query, &key))
        return;
    job = jobs_find(query->service->jobs, &key);
    if (!job) {
        lookup_read_stored(query, &key, read_stored);
        return;
    }
    activity = job_activity(job, clock_now_ms());
    query_answer(query, activity);
    json_decref(activity);
}
