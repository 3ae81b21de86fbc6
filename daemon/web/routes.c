#include "daemon/web/routes.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "daemon/service/metrics.h"
#include "daemon/web/reply.h"

#define MAX_VALUE_BYTES 4096
#define MAX_LIMIT 1000

static const struct parameter job_id = {"id", .type = PARAMETER_TEXT};
static const struct parameter incident_id = {"id", PARAMETER_NUMBER, 0,
                                             INT64_MAX};

static const struct parameter of_job[] = {
    {"user", .type = PARAMETER_TEXT},
    {"attempt", PARAMETER_NUMBER, 0, UINT32_MAX},
    {0},
};

static const struct parameter of_jobs[] = {
    {"user", .type = PARAMETER_TEXT},
    {"state", .type = PARAMETER_TEXT},
    {"limit", PARAMETER_NUMBER, 1, MAX_LIMIT},
    {"cursor", .type = PARAMETER_TEXT},
    {0},
};

static const struct parameter of_history[] = {
    {"user", .type = PARAMETER_TEXT},
    {"node", .type = PARAMETER_TEXT},
    {"kind", .type = PARAMETER_TEXT},
    {"executable", .type = PARAMETER_TEXT},
    {"signature", .type = PARAMETER_TEXT},
    {"since", .type = PARAMETER_TEXT},
    {"until", .type = PARAMETER_TEXT},
    {"limit", PARAMETER_NUMBER, 1, MAX_LIMIT},
    {"cursor", .type = PARAMETER_TEXT},
    {0},
};

static void serve_metrics(struct service *service,
                          struct evhttp_request *request)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = xcheck(open_memstream(&text, &size));

    metrics_write(out, service);
    fclose(out);
    reply_bytes(request, HTTP_OK, METRICS_CONTENT_TYPE, text, size);
    free(text);
}

static const struct route routes[] = {
    {EVHTTP_REQ_GET, "metrics", .serve = serve_metrics},
    {EVHTTP_REQ_GET, "api/v1/overview", .verb = "overview"},
    {EVHTTP_REQ_GET, "api/v1/jobs", "jobs.page", .parameters = of_jobs},
    {EVHTTP_REQ_GET, "api/v1/jobs/*", "show", &job_id, "job",
     .parameters = of_job},
    {EVHTTP_REQ_POST, "api/v1/jobs/*/stacks", "stacks", &job_id, "job",
     .parameters = of_job},
    {EVHTTP_REQ_GET, "api/v1/jobs/*/activity", "activity", &job_id, "job",
     .parameters = of_job},
    {EVHTTP_REQ_GET, "api/v1/incidents", "incidents", .parameters = of_history},
    {EVHTTP_REQ_GET, "api/v1/incidents/*", "incident", &incident_id,
     .noun = "incident"},
    {EVHTTP_REQ_GET, "api/v1/signatures", "signatures",
     .parameters = of_history},
    {EVHTTP_REQ_GET, "api/v1/nodes", "nodes", .parameters = of_history},
};

const struct route *routes_find(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (fnmatch(routes[i].path, path, FNM_PATHNAME) == 0)
            return &routes[i];
    return NULL;
}

static bool has_broken_escape(const char *text)
{
    for (; (text = strchr(text, '%')); text++)
        if (!isxdigit((unsigned char)text[1]) ||
            !isxdigit((unsigned char)text[2]))
            return true;
    return false;
}

/* NULL unless it decodes to one line of UTF-8. The caller frees it. */
static char *decode(const char *encoded, bool plus_is_space)
{
    size_t size;
    char *text = xcheck(evhttp_uridecode(encoded, plus_is_space, &size));
    char *clean = text_scrub(xstrdup(text));
    bool good = size <= MAX_VALUE_BYTES && strlen(text) == size &&
                text_equal(text, clean) && !has_broken_escape(encoded);

    free(clean);
    if (good)
        return text;
    free(text);
    return NULL;
}

/* Takes over text, from decode(). */
static int put(json_t *arguments, const struct parameter *parameter, char *text,
               struct error *err)
{
    const char *name = parameter->name;
    uint64_t number;
    int rc;

    if (json_object_get(arguments, name))
        rc = error_set(err, "%s is given twice", name);
    else if (!text)
        rc = error_set(
            err, "%s: expected up to %d bytes of percent-encoded UTF-8 text",
            name, MAX_VALUE_BYTES);
    else if (!*text)
        rc = error_set(err, "%s needs a value", name);
    else if (parameter->type == PARAMETER_TEXT)
        rc = json_object_set_new(arguments, name, json_string(text));
    else if (text_to_number(text, (uint64_t)parameter->most, &number) &&
             (int64_t)number >= parameter->least)
        rc = json_object_set_new(arguments, name,
                                 json_integer((json_int_t)number));
    else
        rc = error_set(err,
                       "%s: expected a whole number from %" PRId64
                       " to %" PRId64 ", not '%.40s'",
                       name, parameter->least, parameter->most, text);
    free(text);
    return rc;
}

static int put_subject(json_t *arguments, const struct route *route,
                       const char *path, struct error *err)
{
    const char *start = path + strcspn(route->path, "*");
    char *encoded = xcheck(strndup(start, strcspn(start, "/")));
    int rc = put(arguments, route->subject, decode(encoded, false), err);

    free(encoded);
    return rc;
}

/* pair is NAME=VALUE, and is cut in two. */
static int put_pair(json_t *arguments, const struct route *route, char *pair,
                    struct error *err)
{
    const char *name = strsep(&pair, "=");
    struct error known = {""};

    for (const struct parameter *each = route->parameters; each && each->name;
         each++) {
        if (text_equal(each->name, name))
            return put(arguments, each, decode(pair ? pair : "", true), err);
        error_set(&known, "%s%s%s", known.text, *known.text ? ", " : "",
                  each->name);
    }
    return error_set(err, "unknown parameter '%.40s'; this path takes %s", name,
                     *known.text ? known.text : "none");
}

json_t *routes_arguments(const struct route *route, const char *path,
                         const char *query, struct error *err)
{
    json_t *arguments = xcheck(json_object());
    char *copy = xstrdup(query);
    char *rest = copy;
    int rc = route->subject ? put_subject(arguments, route, path, err) : 0;

    for (char *pair; rc == 0 && (pair = strsep(&rest, "&"));)
        rc = *pair ? put_pair(arguments, route, pair, err) : 0;
    free(copy);
    if (rc == 0)
        return arguments;
    json_decref(arguments);
    return NULL;
}
