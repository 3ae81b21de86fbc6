#include "daemon/alerts/alerts.h"

#include <stdlib.h>
#include <strings.h>

#include "common/base/arena.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/config/keys.h"
#include "daemon/alerts/event.h"
#include "daemon/alerts/formats.h"
#include "daemon/alerts/ledger.h"
#include "daemon/alerts/routing.h"

#define REVIEW_MS 15000

struct probe {
    struct test *test;
    json_t *outcome;
};

struct test {
    alerts_tested_fn *tested;
    void *owner;
    json_t *outcomes; /* NULL unless a test is under way */
    size_t unanswered;
    struct probe probes[CONFIG_MAX_WEBHOOKS];
};

struct alerts {
    struct event_base *base;
    struct recorder *recorder;
    struct http *http; /* NULL until there is a web hook */
    json_t *routes;
    char *site; /* or NULL */
    struct arena *arena;
    /* A courier outlives its web hook, since it may be called back. */
    struct courier **couriers;
    size_t courier_count;
    size_t chores; /* reviews and repeats that wait for the store */
    int64_t review_ms;
    int64_t repeat_ms;
    struct log_gate losses;
    struct test test;
};

struct alerts *alerts_create(struct event_base *base, struct recorder *recorder)
{
    struct alerts *alerts = xcalloc(1, sizeof(*alerts));

    alerts->base = base;
    alerts->recorder = recorder;
    alerts->arena = arena_create();
    return alerts;
}

void alerts_destroy(struct alerts *alerts)
{
    if (!alerts)
        return;
    http_destroy(alerts->http);
    if (alerts->test.outcomes)
        alerts->test.tested(alerts->test.owner, alerts->test.outcomes);
    json_decref(alerts->test.outcomes);
    for (size_t i = 0; i < alerts->courier_count; i++)
        courier_destroy(alerts->couriers[i]);
    arena_destroy(alerts->arena);
    json_decref(alerts->routes);
    free(alerts->site);
    free(alerts);
}

static struct courier *get_courier(struct alerts *alerts, const char *name)
{
    for (size_t i = 0; i < alerts->courier_count; i++) {
        if (text_equal(courier_name(alerts->couriers[i]), name))
            return alerts->couriers[i];
    }
    if (!alerts->http)
        alerts->http = http_create(alerts->base);
    ARENA_APPEND(
        alerts->arena, alerts->couriers, alerts->courier_count,
        courier_create(name, alerts->base, alerts->http, alerts->recorder));
    return alerts->couriers[alerts->courier_count - 1];
}

struct courier *alerts_courier(const struct alerts *alerts, size_t index)
{
    for (size_t i = 0; i < alerts->courier_count; i++) {
        if (courier_endpoint(alerts->couriers[i]) && index-- == 0)
            return alerts->couriers[i];
    }
    return NULL;
}

int alerts_configure(struct alerts *alerts, const struct config *config,
                     struct error *err)
{
    struct endpoint *endpoints[CONFIG_MAX_WEBHOOKS];
    size_t count = config->webhook_count;

    for (size_t i = 0; i < count; i++) {
        if ((endpoints[i] = endpoint_create(&config->webhooks[i], err)))
            continue;
        while (i > 0)
            endpoint_destroy(endpoints[--i]);
        return -1;
    }
    for (size_t i = 0; i < alerts->courier_count; i++)
        courier_set_endpoint(alerts->couriers[i], NULL);
    for (size_t i = 0; i < count; i++)
        courier_set_endpoint(get_courier(alerts, config->webhooks[i].name),
                             endpoints[i]);
    json_decref(alerts->routes);
    alerts->routes = routing_routes(config);
    alerts->review_ms = 0;
    return 0;
}

void alerts_link_to(struct alerts *alerts, const char *site)
{
    free(alerts->site);
    alerts->site = xstrdup(site);
}

/* The recorder keeps order, so they will see what has been queued so far. */
static void wake_couriers(struct alerts *alerts)
{
    for (size_t i = 0; i < alerts->courier_count; i++)
        courier_wake(alerts->couriers[i]);
}

static json_t *ledger_argument(const struct alerts *alerts, bool changed,
                               const char *endpoint)
{
    return xcheck(json_pack("{sO sI sb ss* ss*}", "routes", alerts->routes,
                            "now", (json_int_t)clock_wall_ms(), "changed",
                            changed, "endpoint", endpoint, "site",
                            alerts->site));
}

static void on_recorded(void *owner, const json_t *result, const char *failure)
{
    struct alerts *alerts = owner;

    if (!result)
        log_seldom(&alerts->losses, LOG_LEVEL_WARNING,
                   "an alert may be lost: %s", failure);
}

void alerts_record(struct alerts *alerts, const json_t *report, bool changed)
{
    json_t *argument;

    if (!json_array_size(alerts->routes) ||
        !json_array_size(json_object_get(report, "incidents"))) {
        recorder_put(alerts->recorder, report);
        return;
    }
    argument = ledger_argument(alerts, changed, NULL);
    recorder_put_and(alerts->recorder, report, ledger_take, argument,
                     on_recorded, alerts);
    json_decref(argument);
    wake_couriers(alerts);
}

static void on_chore_done(void *owner, const json_t *result,
                          const char *failure)
{
    struct alerts *alerts = owner;

    if (!result)
        log_info("alerts are held up: %s", failure);
    alerts->chores--;
}

static void queue_chore(struct alerts *alerts, recorder_task_fn *task,
                        const char *endpoint)
{
    json_t *argument = ledger_argument(alerts, false, endpoint);

    alerts->chores++;
    recorder_do(alerts->recorder, task, argument, on_chore_done, alerts);
    json_decref(argument);
    wake_couriers(alerts);
}

void alerts_review(struct alerts *alerts)
{
    if (json_array_size(alerts->routes))
        queue_chore(alerts, ledger_review, NULL);
}

void alerts_tick(struct alerts *alerts, int64_t now_ms)
{
    const struct courier *courier;

    if (alerts->chores)
        return;
    if (now_ms >= alerts->review_ms) {
        alerts->review_ms = now_ms + REVIEW_MS;
        alerts_review(alerts);
    }
    if (now_ms < alerts->repeat_ms)
        return;
    alerts->repeat_ms = now_ms + FORMATS_REPEAT_MS;
    for (size_t i = 0; (courier = alerts_courier(alerts, i)); i++) {
        if (courier_endpoint(courier)->format == WEBHOOK_ALERTMANAGER)
            queue_chore(alerts, ledger_repeat, courier_name(courier));
    }
}

bool alerts_are_idle(const struct alerts *alerts)
{
    for (size_t i = 0; i < alerts->courier_count; i++) {
        if (!courier_is_idle(alerts->couriers[i]))
            return false;
    }
    return true;
}

static void on_test_answer(void *owner, const struct http_outcome *outcome)
{
    struct probe *probe = owner;
    struct test *test = probe->test;

    json_object_set_new(probe->outcome, "delivered",
                        json_boolean(outcome->delivered));
    json_object_set_new(probe->outcome, "outcome",
                        json_string(outcome->words.text));
    if (--test->unanswered > 0)
        return;
    test->tested(test->owner, test->outcomes);
    json_decref(test->outcomes);
    test->outcomes = NULL;
}

static void post_test(struct alerts *alerts, const struct courier *courier,
                      const char *cluster)
{
    const struct endpoint *endpoint = courier_endpoint(courier);
    struct probe *probe = &alerts->test.probes[alerts->test.unanswered++];
    json_t *event = event_create_test(cluster, clock_wall_ms());

    probe->test = &alerts->test;
    probe->outcome = xcheck(
        json_pack("{ss ss ss sb sb ss}", "name", courier_name(courier), "host",
                  endpoint->host, "format",
                  key_find(KEY_WEBHOOK "format")->choices[endpoint->format],
                  "signed", endpoint->secret_size > 0, "delivered", false,
                  "outcome", "jobpulsed is stopping"));
    if (!alerts->test.outcomes)
        alerts->test.outcomes = xcheck(json_array());
    json_array_append_new(alerts->test.outcomes, probe->outcome);
    http_post(alerts->http, endpoint, event, on_test_answer, probe);
    json_decref(event);
}

int alerts_test(struct alerts *alerts, const char *name, const char *cluster,
                alerts_tested_fn *tested, void *owner, struct error *err)
{
    const struct courier *courier;
    struct error names = {""};

    if (alerts->test.outcomes)
        return error_set(err, "another test is under way; try again shortly");
    alerts->test = (struct test){.tested = tested, .owner = owner};
    for (size_t i = 0; (courier = alerts_courier(alerts, i)); i++) {
        error_set(&names, "%s%s%s", names.text, i ? ", " : "",
                  courier_name(courier));
        if (!name || strcasecmp(name, courier_name(courier)) == 0)
            post_test(alerts, courier, cluster);
    }
    if (alerts->test.outcomes)
        return 0;
    if (!*names.text)
        return error_set(err, "jobpulsed has no web hook: set " KEY_WEBHOOK
                              "url in its file, and reload it");
    return error_set(err, "jobpulsed has no web hook '%.40s', only %s", name,
                     names.text);
}
