#include "daemon/service/verbs/health.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/store/sql.h"
#include "daemon/alerts/alerts.h"
#include "daemon/job/standing.h"

/* A node that has been away for longer was most likely taken out on purpose. */
#define MISSED_FOR_MS (24 * INT64_C(3600000))

struct search {
    const struct query *query;
    json_t *silent; /* the names are its keys */
    int64_t now_ms;
};

static json_t *text_or_null(const char *text)
{
    char *copy = text_scrub(xstrdup(text));
    json_t *value = copy ? json_string(copy) : json_null();

    free(copy);
    return value;
}

static json_t *describe_webhook(const char *name,
                                const struct endpoint *endpoint,
                                const char *trouble)
{
    return json_pack("{ss so so}", "name", name, "host",
                     text_or_null(endpoint ? endpoint->host : NULL), "trouble",
                     text_or_null(trouble));
}

static json_t *list_webhooks(const struct alerts *alerts)
{
    json_t *list = xcheck(json_array());
    const struct courier *each;

    for (size_t i = 0; (each = alerts_courier(alerts, i)); i++)
        json_array_append_new(list, describe_webhook(courier_name(each),
                                                     courier_endpoint(each),
                                                     courier_trouble(each)));
    return list;
}

/* An agent that is stuck keeps its connection. */
static void add_stale_nodes(void *owner, struct job *job)
{
    struct search *search = owner;
    const struct roster *roster;

    if (job_has_ended(job) || !query_may_see(search->query, job_key(job)->uid))
        return;
    roster = standing_of(job, search->now_ms).roster;
    if (!roster)
        return;
    ROSTER_FOREACH (roster, node) {
        if (roster_is_stale(roster, node, search->now_ms))
            json_object_set_new(search->silent, node->name, json_null());
    }
}

static json_t *list_silent_nodes(const struct query *query)
{
    struct search search = {query, xcheck(json_object()), clock_now_ms()};
    json_t *list = xcheck(json_array());
    const char *name;
    json_t *value;

    json_object_foreach (peers_departed(query->service->peers), name, value) {
        if (search.now_ms - json_integer_value(value) < MISSED_FOR_MS)
            json_object_set_new(search.silent, name, json_null());
    }
    jobs_each(query->service->jobs, add_stale_nodes, &search);
    json_object_foreach (search.silent, name, value)
        json_array_append_new(list, json_string(name));
    json_decref(search.silent);
    return list;
}

void health_query(struct query *query)
{
    const struct service *service = query->service;
    json_t *health = xcheck(
        json_pack("{ss so sI}", "version", JOBPULSE_VERSION, "silent_nodes",
                  list_silent_nodes(query), "lost_reports",
                  (json_int_t)recorder_losses(service->recorder)));

    if (query->admin)
        json_object_set_new(health, "webhooks", list_webhooks(service->alerts));
    query_answer(query, health);
    json_decref(health);
}

static json_t *try_database(struct store *store, const json_t *arguments,
                            struct error *err)
{
    const char *path = field_raw(arguments, "path");
    struct statvfs disk;

    if (!sql_end(sql_begin(store), NULL, err))
        return NULL;
    if (access(path, W_OK) < 0 || statvfs(path, &disk) < 0) {
        error_set(err, "%s: %s", path, strerror(errno));
        return NULL;
    }
    /* Some memory file systems give no sizes at all. */
    return json_pack("{ss so}", "path", path, "free_bytes",
                     disk.f_blocks ? json_integer((json_int_t)disk.f_bavail *
                                                  (json_int_t)disk.f_frsize)
                                   : json_null());
}

void health_query_database(struct query *query)
{
    struct error why;

    if (recorder_is_stuck(query->service->recorder, &why)) {
        query_fail(query, "%s", why.text);
        return;
    }
    json_object_set_new(query->arguments, "path",
                        text_or_null(query->service->config->daemon.database));
    query_hand_to_store(query, try_database);
}

void health_try_webhooks(const struct config *config, json_t *outcomes)
{
    json_t *list = xcheck(json_array());

    for (size_t i = 0; i < config->webhook_count; i++) {
        struct error err;
        struct endpoint *endpoint = endpoint_create(&config->webhooks[i], &err);

        json_array_append_new(
            list, describe_webhook(config->webhooks[i].name, endpoint,
                                   endpoint ? NULL : err.text));
        endpoint_destroy(endpoint);
    }
    json_object_set_new(outcomes, "webhooks", list);
}
