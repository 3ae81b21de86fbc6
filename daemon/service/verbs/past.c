#include "daemon/service/verbs/past.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/store/history/filter.h"
#include "common/store/history/history.h"
#include "daemon/service/verbs/lookup.h"

/* Answers share the agent's connection with rounds, and all who ask share one
 * thread. */
enum {
    MAX_ANSWER_BYTES = 4 << 20,
    MAX_READ_BYTES = 32 << 20,
    MAX_HISTORY = 1000,
    MAX_WAITING = 64,
};

struct search {
    struct query *query;
    history_fn *answer;
};

/* Off the event loop, since a long host list takes a while. */
static json_t *check(struct store *store, const json_t *arguments,
                     struct error *err)
{
    struct filter filter;
    int rc = filter_read(&filter, arguments, err);

    (void)store;
    filter_clear(&filter);
    return rc == 0 ? json_null() : NULL;
}

static void on_checked(void *owner, const json_t *result, const char *failure)
{
    struct search *search = owner;
    struct query *query = search->query;

    if (result)
        recorder_do(query->service->searcher, search->answer, query->arguments,
                    query_end_with, query);
    else
        query_refuse(query, QUERY_MISTAKEN, "%s", failure);
    free(search);
}

/* Overwrites whatever the caller said under the names that it sets. */
static void search(struct query *query, history_fn *answer)
{
    struct service *service = query->service;
    struct search *pending;

    if (recorder_backlog(service->searcher) >= MAX_WAITING) {
        query_fail(query, "jobpulsed is busy with other questions; try again");
        return;
    }
    json_object_set_new(query->arguments, "cluster",
                        json_string(service->config->cluster));
    json_object_set_new(query->arguments, "owner",
                        json_integer(lookup_owner(query)));
    json_object_set(query->arguments, "admin", json_boolean(query->admin));
    json_object_set_new(query->arguments, "live_ms",
                        json_integer(clock_wall_ms()));
    pending = xcalloc(1, sizeof(*pending));
    *pending = (struct search){query, answer};
    recorder_do(service->searcher, check, query->arguments, on_checked,
                pending);
}

static void abridge(json_t *report)
{
    json_t *incidents = json_object_get(report, "incidents");
    json_t *each;
    size_t i;

    json_object_del(report, "checkpoints");
    json_array_foreach (incidents, i, each)
        json_array_set_new(
            incidents, i,
            json_pack("{sO?}", "kind", json_object_get(each, "kind")));
}

static json_t *read_history(struct store *store, const json_t *arguments,
                            struct error *err)
{
    size_t limit = MIN(field_count(arguments, "limit"), MAX_HISTORY);
    json_t *serials = history_jobs(store, arguments, limit + 1, err);
    json_t *reports = xcheck(json_array());
    json_t *result = NULL;
    size_t read_bytes = 0;
    size_t kept_bytes = 0;
    size_t i = 0;

    for (; i < MIN(json_array_size(serials), limit) &&
           read_bytes < MAX_READ_BYTES && kept_bytes < MAX_ANSWER_BYTES;
         i++) {
        json_t *report = store_get_report(
            store, json_integer_value(json_array_get(serials, i)), err);

        if (!report)
            goto out;
        read_bytes += json_dumpb(report, NULL, 0, JSON_COMPACT);
        if (field_flag(arguments, "brief"))
            abridge(report);
        kept_bytes += json_dumpb(report, NULL, 0, JSON_COMPACT);
        json_array_append_new(reports, report);
    }
    if (serials)
        result =
            xcheck(json_pack("{sO sb sb}", "reports", reports, "more",
                             i < json_array_size(serials), "filtered", true));
out:
    json_decref(reports);
    json_decref(serials);
    return result;
}

void past_history(struct query *query)
{
    search(query, read_history);
}

void past_incidents(struct query *query)
{
    search(query, history_incidents);
}

void past_incident(struct query *query)
{
    search(query, history_incident);
}

void past_signatures(struct query *query)
{
    search(query, history_signatures);
}

void past_nodes(struct query *query)
{
    search(query, history_nodes);
}
