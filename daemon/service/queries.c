#include "daemon/service/queries.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "daemon/actions/actions.h"
#include "daemon/alerts/verbs.h"
#include "daemon/service/verbs/activity.h"
#include "daemon/service/verbs/admins.h"
#include "daemon/service/verbs/health.h"
#include "daemon/service/verbs/listing.h"
#include "daemon/service/verbs/overview.h"
#include "daemon/service/verbs/past.h"
#include "daemon/service/verbs/roll.h"
#include "daemon/service/verbs/stacks.h"
#include "daemon/web/web.h"

/* Whatever is not listed is refused. */
static const struct verb {
    const char *name;
    bool admins_only;
    query_fn *handle;
} verbs[] = {
    {"audit", false, actions_answer_audit},
    {"jobs", false, listing_jobs},
    {"jobs.page", false, roll_page},
    {"overview", false, overview_query},
    {"web", false, web_answer_link},
    {"show", false, listing_show},
    {"activity", false, activity_query},
    {"stacks", false, stacks_query},
    {"history", false, past_history},
    {"incidents", false, past_incidents},
    {"incident", false, past_incident},
    {"signatures", false, past_signatures},
    {"nodes", false, past_nodes},
    {"health", false, health_query},
    {"health.database", false, health_query_database},
    {"alert.test", true, verbs_alert_test},
    {"silence.add", true, verbs_silence_add},
    {"silence.list", true, verbs_silence_list},
    {"silence.remove", true, verbs_silence_remove},
    {NULL, false, NULL},
};

/* The way back to a command. */
struct command_route {
    struct peers *peers;
    char *node;
    uint64_t id;
};

static void end(struct query *query, const json_t *result,
                const struct query_failure *failure)
{
    query->caller.on_end(query->caller.owner, result, failure);
    json_decref(query->arguments);
    free(query);
}

void query_answer(struct query *query, const json_t *result)
{
    end(query, result, NULL);
}

PRINTF_LIKE(3, 0)
static void fail(struct query *query, enum query_fault fault,
                 const char *format, va_list args)
{
    struct error why;

    vsnprintf(why.text, sizeof(why.text), format, args);
    end(query, NULL, &(struct query_failure){fault, why.text});
}

void query_fail(struct query *query, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fail(query, QUERY_UNAVAILABLE, format, args);
    va_end(args);
}

void query_refuse(struct query *query, enum query_fault fault,
                  const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fail(query, fault, format, args);
    va_end(args);
}

void query_end_with(void *query, const json_t *result, const char *failure)
{
    if (result)
        query_answer(query, result);
    else
        query_fail(query, "%s", failure);
}

static void hand_to(struct recorder *recorder, struct query *query,
                    recorder_task_fn *task)
{
    /* Else users could crowd incidents out of the recorder's queue. */
    if (recorder_backlog(recorder) >= RECORDER_MAX_QUEUED / 8) {
        query_fail(query, "jobpulsed's database is busy or cannot be written");
        return;
    }
    json_object_set_new(query->arguments, "uid", json_integer(query->uid));
    json_object_set_new(query->arguments, "admin", json_boolean(query->admin));
    recorder_do(recorder, task, query->arguments, query_end_with, query);
}

void query_hand_to_store(struct query *query, recorder_task_fn *task)
{
    struct service *service = query->service;
    bool stuck = recorder_is_stuck(service->recorder, &(struct error){""});

    /* What is on a full disk can still be read. */
    hand_to(stuck ? service->searcher : service->recorder, query, task);
}

void query_read_store(struct query *query, recorder_task_fn *task)
{
    hand_to(query->service->fetcher, query, task);
}

bool query_may_see(const struct query *query, uint32_t uid)
{
    return query->admin || query->uid == uid;
}

void queries_ask(struct service *service, const char *name, json_t *arguments,
                 const struct query_caller *caller)
{
    struct query *query = xcalloc(1, sizeof(*query));
    const struct verb *verb = verbs;

    *query = (struct query){
        .service = service,
        .arguments = arguments,
        .uid = caller->uid,
        .admin = admins_include(service->admins, caller->uid),
        .caller = *caller,
    };
    while (verb->name && !text_equal(verb->name, name))
        verb++;
    if (!json_is_object(arguments))
        query_fail(query, "the query is malformed");
    else if (!verb->name)
        query_fail(query,
                   "jobpulsed " JOBPULSE_VERSION " does not know '%.40s'",
                   name);
    else if (verb->admins_only && !query->admin)
        query_fail(query,
                   "only root and the users in daemon.admins may do this");
    else
        verb->handle(query);
}

static void answer_command(void *owner, const json_t *result,
                           const struct query_failure *failure)
{
    struct command_route *route = owner;
    Pb__Answer answer = PB__ANSWER__INIT;
    char *json =
        failure ? NULL
                : xcheck(json_dumps(result, JSON_COMPACT | JSON_ENCODE_ANY));

    answer.id = route->id;
    answer.json = json;
    answer.error = failure ? (char *)failure->text : NULL;
    if (peers_send(route->peers, route->node, &answer.base) < 0 && json) {
        answer.json = NULL;
        answer.error = "the answer is too large";
        peers_send(route->peers, route->node, &answer.base);
    }
    free(json);
    free(route->node);
    free(route);
}

void queries_take(struct service *service, const char *node,
                  const Pb__Query *message)
{
    struct command_route *route = xcalloc(1, sizeof(*route));

    *route = (struct command_route){service->peers, xstrdup(node), message->id};
    queries_ask(service, message->verb,
                message->has_uid ? json_loads(message->json, 0, NULL) : NULL,
                &(struct query_caller){message->uid, route->node,
                                       answer_command, route});
}
