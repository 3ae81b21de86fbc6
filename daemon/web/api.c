#include "daemon/web/api.h"

#include <stdlib.h>
#include <strings.h>
#include <utlist.h>

#include "common/base/clock.h"
#include "daemon/service/queries.h"
#include "daemon/web/reply.h"

#define SCHEME "Bearer "

/* It lasts until the verb answers, even if the client or our patience has gone,
 * so that hanging up does not make room for more. */
struct call {
    struct api *api;
    const struct route *route;
    struct evhttp_request *request; /* NULL once it has had a reply */
    uint32_t uid;
    int64_t deadline_ms;
    struct call *prev, *next;
};

struct api {
    struct service *service;
    const struct tokens *tokens;
    struct call *calls;
};

static const int statuses[] = {
    [QUERY_UNAVAILABLE] = HTTP_SERVUNAVAIL,
    [QUERY_MISTAKEN] = HTTP_BADREQUEST,
    [QUERY_TOO_LATE] = REPLY_CONFLICT,
    [QUERY_TOO_MANY] = REPLY_TOO_MANY,
};

struct api *api_create(struct service *service, const struct tokens *tokens)
{
    struct api *api = xcalloc(1, sizeof(*api));

    *api = (struct api){service, tokens, NULL};
    return api;
}

static void respond(const struct call *call, const json_t *result,
                    const struct query_failure *failure)
{
    if (failure)
        reply_error(call->request, statuses[failure->fault], "%s",
                    failure->text);
    else if (json_is_null(result))
        reply_error(call->request, HTTP_NOTFOUND,
                    "there is no such %s that you may see", call->route->noun);
    else
        reply_json(call->request, HTTP_OK, result);
}

static void on_answer(void *owner, const json_t *result,
                      const struct query_failure *failure)
{
    struct call *call = owner;

    if (call->request)
        respond(call, result, failure);
    DL_DELETE(call->api->calls, call);
    free(call);
}

void api_destroy(struct api *api)
{
    struct call *each, *next;

    DL_FOREACH_SAFE (api->calls, each, next) {
        on_answer(each, NULL,
                  &(struct query_failure){QUERY_UNAVAILABLE,
                                          "jobpulsed is stopping"});
    }
    free(api);
}

/* NULL if the request has a good token. */
static const char *objection(const struct api *api,
                             struct evhttp_request *request,
                             struct token_claim *claim)
{
    const char *text = evhttp_find_header(
        evhttp_request_get_input_headers(request), "Authorization");
    enum token_verdict verdict;

    if (!text || strncasecmp(text, SCHEME, strlen(SCHEME)) != 0)
        return "this needs the header 'Authorization: Bearer TOKEN'";
    text += strlen(SCHEME);
    verdict = tokens_check(api->tokens, text + strspn(text, " "),
                           clock_now_ms(), claim);
    if (verdict == TOKEN_UNKNOWN)
        return "the token is wrong, or jobpulsed has restarted since";
    return verdict == TOKEN_EXPIRED ? "the token has expired" : NULL;
}

static size_t count_waiting(const struct api *api, uint32_t uid)
{
    size_t count = 0;

    for (const struct call *each = api->calls; each; each = each->next)
        count += each->uid == uid;
    return count;
}

void api_take(struct api *api, struct evhttp_request *request,
              const struct route *route, const char *path)
{
    const char *query =
        evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
    struct token_claim claim;
    const char *why = objection(api, request, &claim);
    json_t *arguments;
    struct call *call;
    struct error err;

    if (why) {
        reply_error(request, REPLY_UNAUTHORIZED,
                    "%s; 'jobpulse web' gives you a new one", why);
    } else if (count_waiting(api, claim.uid) >= API_MAX_WAITING_OF_USER) {
        reply_error(request, REPLY_TOO_MANY,
                    "you are waiting for %d answers already",
                    API_MAX_WAITING_OF_USER);
    } else if (!(arguments = routes_arguments(route, path, query, &err))) {
        reply_error(request, HTTP_BADREQUEST, "%s", err.text);
    } else {
        call = xcalloc(1, sizeof(*call));
        *call = (struct call){api, route, request, claim.uid,
                              .deadline_ms = clock_now_ms() + API_ANSWER_MS};
        DL_APPEND(api->calls, call);
        queries_ask(api->service, route->verb, arguments,
                    &(struct query_caller){claim.uid, NULL, on_answer, call});
    }
}

void api_tick(struct api *api, int64_t now_ms)
{
    for (struct call *each = api->calls; each; each = each->next) {
        if (!each->request || now_ms < each->deadline_ms)
            continue;
        reply_error(each->request, HTTP_SERVUNAVAIL,
                    "jobpulsed found no answer in %d s", API_ANSWER_MS / 1000);
        each->request = NULL;
    }
}
