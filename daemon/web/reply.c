#include "daemon/web/reply.h"

#include <event2/buffer.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/error.h"
#include "common/base/text.h"

static const char *const safeguards[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; "
     "img-src 'self' data:; connect-src 'self'; base-uri 'none'; "
     "form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
};

void reply_header(struct evhttp_request *request, const char *name,
                  const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

static void finish(struct evhttp_request *request, int status)
{
    for (size_t i = 0; i < COUNT_OF(safeguards); i++)
        reply_header(request, safeguards[i][0], safeguards[i][1]);
    evhttp_send_reply(request, status,
                      status == REPLY_TOO_MANY ? "Too Many Requests" : NULL,
                      NULL);
}

static void set_body(struct evhttp_request *request, const char *type,
                     const char *bytes, size_t size)
{
    char length[24];

    snprintf(length, sizeof(length), "%zu", size);
    reply_header(request, "Content-Type", type);
    reply_header(request, "Content-Length", length);
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), bytes, size);
}

void reply_bytes(struct evhttp_request *request, int status, const char *type,
                 const char *bytes, size_t size)
{
    reply_header(request, "Cache-Control", "no-store");
    set_body(request, type, bytes, size);
    finish(request, status);
}

void reply_json(struct evhttp_request *request, int status, const json_t *value)
{
    char *text = xcheck(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY));
    size_t size = strlen(text);

    text[size] = '\n';
    reply_bytes(request, status, "application/json", text, size + 1);
    free(text);
}

void reply_error(struct evhttp_request *request, int status, const char *format,
                 ...)
{
    struct error why;
    va_list args;
    json_t *body;

    va_start(args, format);
    vsnprintf(why.text, sizeof(why.text), format, args);
    va_end(args);
    body = xcheck(
        json_pack("{ss si}", "error", text_scrub(why.text), "status", status));
    if (status == REPLY_UNAUTHORIZED)
        reply_header(request, "WWW-Authenticate", "Bearer realm=\"jobpulse\"");
    if (status == REPLY_TOO_MANY || status == HTTP_SERVUNAVAIL)
        reply_header(request, "Retry-After", "2");
    reply_json(request, status, body);
    json_decref(body);
}

void reply_asset(struct evhttp_request *request, const struct asset *asset)
{
    const char *known = evhttp_find_header(
        evhttp_request_get_input_headers(request), "If-None-Match");
    char *tag = xasprintf("\"%s\"", asset->digest);
    /* A proxy that compresses makes the tag a weak one, W/"...". */
    bool has_it = known && strstr(known, tag);

    reply_header(request, "ETag", tag);
    reply_header(request, "Cache-Control", "no-cache");
    if (!has_it)
        set_body(request, asset->type, asset->bytes, asset->size);
    finish(request, has_it ? HTTP_NOTMODIFIED : HTTP_OK);
    free(tag);
}
