#include "daemon/service/queries.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "daemon/actions/actions.h"
#include "daemon/alerts/verbs.h"
#include "daemon/service/verbs/activity.h"
#include "daemon/service/verbs/admins.h"
#include "daemon/service/verbs/listing.h"
#include "daemon/service/verbs/stacks.h"

/* Whatever is not listed is refused. */
static const struct verb {
    const char *name;
    bool admins_only;
    query_fn *handle;
} verbs[] = {
    {"audit", false, actions_answer_audit},
    {"jobs", false, listing_jobs},
    {"show", false, listing_show},
    {"activity", false, activity_query},
    {"stacks", false, stacks_query},
    {"history", false, listing_history},
    {"alert.test", true, verbs_alert_test},
    {"silence.add", true, verbs_silence_add},
    {"silence.list", true, verbs_silence_list},
    {"silence.remove", true, verbs_silence_remove},
    {NULL, false, NULL},
};

static void end(struct query *query, char *json, char *failure)
{
    Pb__Answer answer = PB__ANSWER__INIT;

    answer.id = query->id;
    answer.json = json;
    answer.error = failure;
    if (peers_send(query->service->peers, query->node, &answer.base) < 0 &&
        json) {
        answer.json = NULL;
        answer.error = "the answer is too large";
        peers_send(query->service->peers, query->node, &answer.base);
    }
    json_decref(query->arguments);
    free(query->node);
    free(query);
}

void query_answer(struct query *query, const json_t *result)
{
    char *json = xcheck(json_dumps(result, JSON_COMPACT | JSON_ENCODE_ANY));

    end(query, json, NULL);
    free(json);
}

void query_fail(struct query *query, const char *format, ...)
{
    struct error failure;
    va_list args;

    va_start(args, format);
    vsnprintf(failure.text, sizeof(failure.text), format, args);
    va_end(args);
    end(query, NULL, failure.text);
}

static void on_stored(void *query, const json_t *result, const char *failure)
{
    if (result)
        query_answer(query, result);
    else
        query_fail(query, "%s", failure);
}

void query_hand_to_store(struct query *query, recorder_task_fn *task)
{
    /* Else users could crowd incidents out of the recorder's queue. */
    if (recorder_backlog(query->service->recorder) >= RECORDER_MAX_QUEUED / 8) {
        query_fail(query, "jobpulsed's database is busy or cannot be written");
        return;
    }
    json_object_set_new(query->arguments, "uid", json_integer(query->uid));
    json_object_set_new(query->arguments, "admin", json_boolean(query->admin));
    recorder_do(query->service->recorder, task, query->arguments, on_stored,
                query);
}

bool query_may_see(const struct query *query, uint32_t uid)
{
    return query->admin || query->uid == uid;
}

void queries_take(struct service *service, const char *node,
                  const Pb__Query *message)
{
    struct query *query = xcalloc(1, sizeof(*query));
    const struct verb *verb = verbs;

    *query = (struct query){
        .service = service,
        .arguments = json_loads(message->json, 0, NULL),
        .uid = message->uid,
        .admin = admins_include(service->admins, message->uid),
        .node = xstrdup(node),
        .id = message->id,
    };
    while (verb->name && !text_equal(verb->name, message->verb))
        verb++;
    if (!message->has_uid || !json_is_object(query->arguments))
        query_fail(query, "the query is malformed");
    else if (!verb->name)
        query_fail(query,
                   "jobpulsed " JOBPULSE_VERSION " does not know '%.40s'",
                   message->verb);
    else if (verb->admins_only && !query->admin)
        query_fail(query,
                   "only root and the users in daemon.admins may do this");
    else
        verb->handle(query);
}
