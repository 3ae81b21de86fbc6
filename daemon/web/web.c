#include "daemon/web/web.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "daemon/web/api.h"
#include "daemon/web/connections.h"
#include "daemon/web/doors.h"
#include "daemon/web/reply.h"

#define ALL_METHODS UINT16_MAX

struct web {
    struct service *service;
    struct evhttp *http;
    struct connections *connections;
    struct api *api;
    struct tokens tokens;
    struct site site;
    struct doors *doors;  /* NULL unless it listens */
    struct error trouble; /* why not */
};

static const struct asset *asset_at(const char *path)
{
    return assets_find(*path ? path : "index.html");
}

/* A proxy may or may not have cut off the path of web.url. The result has no
 * first slash. */
static const char *own_part(const struct web *web, const char *path)
{
    const char *prefix = site_path(&web->site);
    const char *whole = path + (*path == '/');

    if (routes_find(whole) || asset_at(whole) ||
        !text_starts_with(path, prefix))
        return whole;
    return path + strlen(prefix);
}

/* The page's relative links need the slash. */
static bool lacks_last_slash(const struct web *web, const char *path)
{
    const char *prefix = site_path(&web->site);

    return text_starts_with(prefix, path) &&
           text_equal(prefix + strlen(path), "/");
}

/* Or else refuses the request. */
static bool has_method(struct evhttp_request *request,
                       enum evhttp_cmd_type wanted)
{
    enum evhttp_cmd_type method = evhttp_request_get_command(request);
    const char *allowed = wanted == EVHTTP_REQ_GET ? "GET, HEAD" : "POST";

    if ((method == EVHTTP_REQ_HEAD ? EVHTTP_REQ_GET : method) == wanted)
        return true;
    reply_header(request, "Allow", allowed);
    reply_error(request, HTTP_BADMETHOD, "this path takes only %s", allowed);
    return false;
}

/* No path has a use for a body, and with some methods libevent would take it
 * for the next request. */
static void close_after_body(struct evhttp_request *request)
{
    struct evkeyvalq *headers = evhttp_request_get_input_headers(request);
    const char *length = evhttp_find_header(headers, "Content-Length");

    if ((length && !text_equal(length, "0")) ||
        evhttp_find_header(headers, "Transfer-Encoding"))
        reply_header(request, "Connection", "close");
}

static void on_request(struct evhttp_request *request, void *owner)
{
    struct web *web = owner;
    const char *sent =
        evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    const char *path = own_part(web, sent ? sent : "");
    const struct route *route = routes_find(path);
    const struct asset *asset = asset_at(path);

    connections_note_request(web->connections, request);
    close_after_body(request);
    if (!route && !asset && sent && lacks_last_slash(web, sent)) {
        reply_header(request, "Location", site_path(&web->site));
        reply_bytes(request, HTTP_MOVETEMP, "text/plain", "", 0);
    } else if (!route && !asset) {
        reply_error(request, HTTP_NOTFOUND, "there is nothing at /%.100s",
                    path);
    } else if (!has_method(request, route ? route->method : EVHTTP_REQ_GET)) {
        return;
    } else if (!route) {
        reply_asset(request, asset);
    } else if (route->serve) {
        route->serve(web->service, request);
    } else {
        api_take(web->api, request, route, path);
    }
}

struct web *web_create(struct service *service, struct error *err)
{
    struct web *web = xcalloc(1, sizeof(*web));

    if (tokens_init(&web->tokens, err) < 0) {
        free(web);
        return NULL;
    }
    web->service = service;
    web->http = xcheck(evhttp_new(service->base));
    web->connections = connections_create(web->http);
    web->api = api_create(service, &web->tokens);
    /* So that a wrong one gets our answer and not libevent's. */
    evhttp_set_allowed_methods(web->http, ALL_METHODS);
    evhttp_set_gencb(web->http, on_request, web);
    return web;
}

void web_destroy(struct web *web)
{
    if (!web)
        return;
    api_destroy(web->api);
    doors_close(web->doors);
    evhttp_free(web->http);
    connections_destroy(web->connections);
    free(web);
}

void web_open(struct web *web, const struct site *site)
{
    bool stays = web->doors && text_equal(site->listen, web->site.listen);

    web->site = *site;
    if (stays)
        return;
    doors_close(web->doors);
    web->doors = site->off ? NULL
                           : doors_open(web->service->base, web->http,
                                        site->listen, &web->trouble);
    if (web->doors) {
        log_info("serving the dashboard on %s", site->listen);
    } else if (site->off) {
        error_set(&web->trouble, "web.listen is off");
    } else {
        error_set(
            &web->trouble,
            "%s; free the port or change web.listen, and reload jobpulsed",
            web->trouble.text);
        log_warning("jobs are watched, but there is no dashboard: %s",
                    web->trouble.text);
    }
}

const char *web_url(const struct web *web)
{
    return web->doors ? web->site.url : NULL;
}

void web_tick(struct web *web, int64_t now_ms)
{
    api_tick(web->api, now_ms);
    connections_tick(web->connections, now_ms);
    doors_tick(web->doors);
}

/* Null if a browser on another host needs none. */
static json_t *tunnel_for(const struct web *web, const char *node)
{
    const struct config *config = web->service->config;
    struct utsname host;

    if (!web->site.loopback || config->web.url || uname(&host) < 0)
        return json_null();
    return json_pack("{ss ss sb}", "host", text_scrub(host.nodename), "address",
                     web->site.listen, "here", text_equal(node, config->node));
}

void web_answer_link(struct query *query)
{
    const struct web *web = query->service->web;
    int64_t lifetime_ms = query->service->config->web.token_lifetime_ms;
    char token[TOKEN_SIZE], expires[CLOCK_TEXT_SIZE];
    json_t *result;

    if (!web->doors) {
        query_fail(query, "jobpulsed serves no dashboard: %s",
                   web->trouble.text);
        return;
    }
    tokens_issue(
        &web->tokens,
        &(struct token_claim){query->uid, clock_now_ms() + lifetime_ms}, token);
    result = xcheck(json_pack(
        "{si ss++ ss ss ss sI sb so}", "format", STORE_REPORT_FORMAT, "link",
        web->site.url, "#token=", token, "url", web->site.url, "token", token,
        "expires", clock_format(clock_wall_ms() + lifetime_ms, expires),
        "seconds", (json_int_t)(lifetime_ms / 1000), "admin", query->admin,
        "tunnel", tunnel_for(web, query->caller.node)));
    query_answer(query, result);
    json_decref(result);
}
