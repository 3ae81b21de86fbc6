#include "daemon/alerts/http.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/store/sql.h"
#include "daemon/alerts/formats.h"

#define MAX_ANSWER_BYTES 65536
#define RETRY_AFTER "Retry-After:"

struct request {
    CURL *easy;
    struct curl_slist *headers;
    size_t answer_bytes;
    struct http_outcome outcome;
    http_done_fn *done;
    void *owner;
    LIST_ENTRY(request) link;
};

struct http {
    struct event_base *base;
    CURLM *multi;
    struct event *timer;
    LIST_HEAD(, request) requests;
};

static void free_request(struct http *http, struct request *request)
{
    curl_multi_remove_handle(http->multi, request->easy);
    curl_easy_cleanup(request->easy);
    curl_slist_free_all(request->headers);
    free(request);
}

/* The status decides, also if the rest of the answer is cut off. */
static void finish(struct http *http, CURL *easy, CURLcode code)
{
    struct request *request;
    struct request copy;
    long status = 0;
    long cause = 0;

    curl_easy_getinfo(easy, CURLINFO_PRIVATE, (char **)&request);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(easy, CURLINFO_OS_ERRNO, &cause);
    copy = *request;
    LIST_REMOVE(request, link);
    free_request(http, request);
    copy.outcome.status = status < 200 ? 0 : status;
    copy.outcome.delivered = status / 100 == 2;
    if (copy.outcome.status)
        error_set(&copy.outcome.words, "HTTP %ld%s", status,
                  status / 100 == 3 ? " (redirects are not followed)" : "");
    else if (code == CURLE_COULDNT_CONNECT && cause)
        error_set(&copy.outcome.words, "%s", strerror((int)cause));
    else
        error_set(&copy.outcome.words, "%s", curl_easy_strerror(code));
    copy.done(copy.owner, &copy.outcome);
}

static void on_ready(evutil_socket_t fd, short events, void *owner)
{
    struct http *http = owner;
    int count;

    curl_multi_socket_action(http->multi,
                             events & EV_TIMEOUT ? CURL_SOCKET_TIMEOUT : fd,
                             (events & EV_READ ? CURL_CSELECT_IN : 0) |
                                 (events & EV_WRITE ? CURL_CSELECT_OUT : 0),
                             &count);
    for (const CURLMsg *news;
         (news = curl_multi_info_read(http->multi, &count));) {
        if (news->msg == CURLMSG_DONE)
            finish(http, news->easy_handle, news->data.result);
    }
}

static int watch_socket(CURL *easy, curl_socket_t fd, int what, void *owner,
                        void *watch)
{
    struct http *http = owner;
    short events = (what & CURL_POLL_IN ? EV_READ : 0) |
                   (what & CURL_POLL_OUT ? EV_WRITE : 0);

    (void)easy;
    if (watch)
        event_free(watch);
    if (what == CURL_POLL_REMOVE)
        return 0;
    watch =
        xcheck(event_new(http->base, fd, events | EV_PERSIST, on_ready, http));
    event_add(watch, NULL);
    curl_multi_assign(http->multi, fd, watch);
    return 0;
}

static int set_timer(CURLM *multi, long ms, void *owner)
{
    struct http *http = owner;

    (void)multi;
    if (ms < 0)
        return evtimer_del(http->timer);
    return evtimer_add(http->timer,
                       (&(struct timeval){ms / 1000, ms % 1000 * 1000}));
}

struct http *http_create(struct event_base *base)
{
    struct http *http = xcalloc(1, sizeof(*http));

    curl_global_init(CURL_GLOBAL_DEFAULT);
    http->base = base;
    http->multi = xcheck(curl_multi_init());
    http->timer = xcheck(evtimer_new(base, on_ready, http));
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETDATA, http);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERDATA, http);
    /* Endpoints on one host must not wait for each other's connection. */
    curl_multi_setopt(http->multi, CURLMOPT_PIPELINING, CURLPIPE_NOTHING);
    return http;
}

void http_destroy(struct http *http)
{
    if (!http)
        return;
    for (struct request *each = LIST_FIRST(&http->requests), *next; each;
         each = next) {
        next = LIST_NEXT(each, link);
        free_request(http, each);
    }
    curl_multi_cleanup(http->multi);
    event_free(http->timer);
    free(http);
}

int64_t http_retry_after_ms(const char *value, int64_t wall_ms)
{
    const char *start = value + strspn(value, " \t");
    size_t digits = strspn(start, "0123456789");
    double ms =
        digits && !start[digits + strspn(start + digits, " \t\r\n")]
            ? strtod(start, NULL) * 1000
            : (double)curl_getdate(start, NULL) * 1000 - (double)wall_ms;

    if (ms > HTTP_MAX_RETRY_AFTER_MS)
        return HTTP_MAX_RETRY_AFTER_MS;
    return ms > 0 ? (int64_t)ms : 0;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *owner)
{
    struct request *request = owner;

    (void)bytes;
    request->answer_bytes += one * size;
    return request->answer_bytes > MAX_ANSWER_BYTES ? 0 : one * size;
}

static size_t on_header(char *bytes, size_t one, size_t size, void *owner)
{
    struct request *request = owner;
    char *line = xcheck(strndup(bytes, one * size));

    if (strncasecmp(line, RETRY_AFTER, strlen(RETRY_AFTER)) == 0)
        request->outcome.retry_after_ms =
            http_retry_after_ms(line + strlen(RETRY_AFTER), clock_wall_ms());
    free(line);
    return on_body(bytes, one, size, request);
}

/* Takes over value. */
static void add_header(struct request *request, const char *name, char *value)
{
    char *line = xasprintf("%s:%s%s", name, *value ? " " : "", value);

    request->headers = xcheck(curl_slist_append(request->headers, line));
    free(line);
    free(value);
}

static void set_content(struct request *request,
                        const struct endpoint *endpoint, const json_t *event)
{
    const char *id = field_raw(event, "id") ? field_raw(event, "id") : "";
    int64_t wall_ms = clock_wall_ms();
    char *body = formats_body(endpoint->format, event, wall_ms);

    add_header(request, "Content-Type", xstrdup("application/json"));
    add_header(request, "Expect", xstrdup("")); /* leaves that header out */
    add_header(request, "webhook-id", xstrdup(id));
    add_header(request, "webhook-timestamp",
               xasprintf("%" PRId64, wall_ms / 1000));
    if (endpoint->secret_size)
        add_header(request, "webhook-signature",
                   endpoint_sign(endpoint, id, wall_ms / 1000, body));
    curl_easy_setopt(request->easy, CURLOPT_HTTPHEADER, request->headers);
    curl_easy_setopt(request->easy, CURLOPT_COPYPOSTFIELDS, body);
    free(body);
}

/* libcurl follows no redirect unless it is told to, and the URL's scheme has
 * been checked. */
void http_post(struct http *http, const struct endpoint *endpoint,
               const json_t *event, http_done_fn *done, void *owner)
{
    struct request *request = xcalloc(1, sizeof(*request));
    CURL *easy = xcheck(curl_easy_init());

    *request = (struct request){.easy = easy, .done = done, .owner = owner};
    LIST_INSERT_HEAD(&http->requests, request, link);
    set_content(request, endpoint, event);
    curl_easy_setopt(easy, CURLOPT_URL, endpoint->url);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "jobpulse/" JOBPULSE_VERSION);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)endpoint->timeout_ms);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
#if LIBCURL_VERSION_NUM >= 0x075700
    /* Else a timeout would block the loop until a stuck name look-up ends. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    if (endpoint->ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, endpoint->ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(easy, CURLOPT_PRIVATE, request);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, request);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, request);
    xcheck(curl_multi_add_handle(http->multi, easy) == CURLM_OK ? easy : NULL);
}
