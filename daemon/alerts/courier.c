#include "daemon/alerts/courier.h"

#include <stdlib.h>

#include "common/report/field.h"
#include "common/store/outbox.h"

/* After these a message that the endpoint calls malformed is given up. */
#define MAX_REFUSALS 5
#define LOG_EVERY_FAILURES 60

enum activity {
    IDLE,
    FETCHING,
    SENDING,
    PAUSING,
};

struct courier {
    char *name;
    struct endpoint *endpoint;
    struct http *http;
    struct recorder *recorder;
    struct event *timer;
    enum activity activity;
    bool woken; /* since the fetch was queued */
    bool pause_was_asked;
    json_int_t serial; /* of the message in hand */
    json_int_t refusals;
    json_int_t remove; /* serials that the store has yet to hear about */
    json_int_t refused;
    bool has_given_up;
    unsigned failures; /* in a row */
    struct error trouble;
};

static void fetch(struct courier *courier);

static void on_pause_over(evutil_socket_t fd, short events, void *courier)
{
    (void)fd;
    (void)events;
    fetch(courier);
}

struct courier *courier_create(const char *name, struct event_base *base,
                               struct http *http, struct recorder *recorder)
{
    struct courier *courier = xcalloc(1, sizeof(*courier));

    courier->name = xstrdup(name);
    courier->http = http;
    courier->recorder = recorder;
    courier->timer = xcheck(evtimer_new(base, on_pause_over, courier));
    return courier;
}

void courier_destroy(struct courier *courier)
{
    event_free(courier->timer);
    endpoint_destroy(courier->endpoint);
    free(courier->name);
    free(courier);
}

const char *courier_name(const struct courier *courier)
{
    return courier->name;
}

unsigned courier_failures(const struct courier *courier)
{
    return courier->failures;
}

const struct endpoint *courier_endpoint(const struct courier *courier)
{
    return courier->endpoint;
}

void courier_set_endpoint(struct courier *courier, struct endpoint *endpoint)
{
    endpoint_destroy(courier->endpoint);
    courier->endpoint = endpoint;
    courier->pause_was_asked = false;
    courier_hurry(courier);
}

int64_t courier_pause_ms(unsigned failures, uint32_t random)
{
    int64_t most = COURIER_FIRST_PAUSE_MS;

    while (failures-- > 1 && most < COURIER_MAX_PAUSE_MS)
        most *= 2;
    if (most > COURIER_MAX_PAUSE_MS)
        most = COURIER_MAX_PAUSE_MS;
    return most - random % (most / 2);
}

static void pause_after(struct courier *courier, const char *trouble,
                        int64_t asked_ms)
{
    uint32_t random;
    int64_t ms;

    evutil_secure_rng_get_bytes(&random, sizeof(random));
    if (courier->failures++ % LOG_EVERY_FAILURES == 0)
        log_warning("web hook %s: %s; trying on", courier->name, trouble);
    error_set(&courier->trouble, "%s", trouble);
    ms = courier_pause_ms(courier->failures, random);
    ms = asked_ms > ms ? asked_ms : ms;
    courier->activity = PAUSING;
    courier->pause_was_asked = asked_ms > 0;
    evtimer_add(courier->timer,
                (&(struct timeval){ms / 1000, ms % 1000 * 1000}));
}

static bool blames_message(long status)
{
    return status == 400 || status == 413 || status == 422;
}

static void on_answer(void *owner, const struct http_outcome *outcome)
{
    struct courier *courier = owner;

    if (outcome->delivered) {
        if (courier->failures)
            log_warning("web hook %s: delivering again", courier->name);
        courier->failures = 0;
    } else if (blames_message(outcome->status) &&
               courier->refusals + 1 >= MAX_REFUSALS) {
        log_error("web hook %s: dropping a message, as it is refused with %s; "
                  "is the format right?",
                  courier->name, outcome->words.text);
        courier->has_given_up = true;
    } else {
        /* Either may be this message's fault, so others get their turn. */
        if (blames_message(outcome->status) || outcome->status == 500)
            courier->refused = courier->serial;
        pause_after(courier, outcome->words.text, outcome->retry_after_ms);
        return;
    }
    courier->remove = courier->serial;
    fetch(courier);
}

static void on_fetched(void *owner, const json_t *message, const char *failure)
{
    struct courier *courier = owner;

    if (!message) {
        pause_after(courier, failure, 0);
        return;
    }
    courier->remove = courier->refused = 0;
    courier->serial = sql_number(message, "serial");
    courier->refusals = sql_number(message, "refusals");
    if (courier->serial && courier->endpoint) {
        courier->activity = SENDING;
        http_post(courier->http, courier->endpoint,
                  json_object_get(message, "body"), on_answer, courier);
    } else if (courier->woken) {
        fetch(courier);
    } else {
        courier->activity = IDLE;
    }
}

static json_t *settle_and_fetch(struct store *store, const json_t *argument,
                                struct error *err)
{
    struct sql *sql = sql_begin(store);

    outbox_remove(sql, sql_number(argument, "remove"));
    outbox_note_refusal(sql, sql_number(argument, "refused"));
    return sql_end(sql, outbox_next(sql, field_raw(argument, "endpoint")), err);
}

static void fetch(struct courier *courier)
{
    json_t *argument =
        xcheck(json_pack("{ss sI sI}", "endpoint", courier->name, "remove",
                         courier->remove, "refused", courier->refused));

    courier->activity = FETCHING;
    courier->woken = false;
    recorder_do(courier->recorder, settle_and_fetch, argument, on_fetched,
                courier);
    json_decref(argument);
}

void courier_wake(struct courier *courier)
{
    courier->woken = true;
    if (courier->activity == IDLE && courier->endpoint)
        fetch(courier);
}

void courier_hurry(struct courier *courier)
{
    if (courier->activity != PAUSING || courier->pause_was_asked)
        return;
    evtimer_del(courier->timer);
    courier->failures = 1;
    fetch(courier);
}

bool courier_is_idle(const struct courier *courier)
{
    return courier->activity == IDLE;
}

char *courier_arrears(const struct courier *courier)
{
    const char *cause =
        courier->failures || courier->has_given_up ? courier->trouble.text
        : courier->activity == SENDING             ? "no answer in time"
                                       : "the database does not answer";

    if (!courier->endpoint ||
        (courier->activity == IDLE && !courier->has_given_up))
        return NULL;
    return xasprintf("Could not deliver every alert to web hook %s at %s: %s.",
                     courier->name, courier->endpoint->host, cause);
}

const char *courier_trouble(const struct courier *courier)
{
    return courier->failures ? courier->trouble.text : NULL;
}
