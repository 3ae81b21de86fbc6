#include "cli/doctor/webhooks.h"

#include "cli/caller.h"
#include "common/report/field.h"

#define MEND_DELIVERY                                                          \
    "Mend the endpoint, or its URL and 'systemctl reload jobpulsed'. "         \
    "'jobpulse alert test' tries it."

static const char *title_of(struct arena *arena, const json_t *webhook)
{
    const char *host = field_raw(webhook, "host");

    return arena_printf(arena, "%s at %s", field_raw(webhook, "name"),
                        host ? host : "an unknown host");
}

/* Either of a test's outcome or of an entry in the daemon's health. */
static const char *trouble_of(const json_t *webhook)
{
    if (field_flag(webhook, "delivered"))
        return NULL;
    return field_raw(webhook, "outcome") ? field_raw(webhook, "outcome")
                                         : field_raw(webhook, "trouble");
}

static void judge(struct arena *arena, const json_t *webhooks, const char *mend,
                  const char *praise)
{
    const char *names = "";
    const char *troubles = "";

    for (size_t i = 0; i < json_array_size(webhooks); i++) {
        const json_t *each = json_array_get(webhooks, i);
        const char *trouble = trouble_of(each);

        names = arena_printf(arena, "%s%s%s", names, i ? ", " : "",
                             title_of(arena, each));
        /* With no host it could not be loaded, and the trouble names it. */
        if (trouble && field_raw(each, "host"))
            trouble =
                arena_printf(arena, "%s: %s", title_of(arena, each), trouble);
        if (trouble)
            troubles = arena_printf(arena, "%s%s%s", troubles,
                                    *troubles ? "; " : "", trouble);
    }
    if (*troubles)
        chart_fail(CHECK_WEBHOOKS, mend, "%s", troubles);
    else if (*names)
        chart_ok(CHECK_WEBHOOKS, "%s: %s", names, praise);
    else
        chart_warn(CHECK_WEBHOOKS,
                   "On the daemon's host, set webhooks.ops.url and 'systemctl "
                   "reload jobpulsed'.",
                   "there is none, so nobody is alerted");
}

static void send_test(const struct visit *visit)
{
    struct error err;
    json_t *outcomes = caller_ask(visit->services, "alert.test", json_object(),
                                  VISIT_TEST_ALERT_MS, &err);

    if (outcomes)
        judge(visit->arena, outcomes, MEND_DELIVERY, "a test was delivered");
    else
        chart_fail(CHECK_WEBHOOKS, "Try again with 'jobpulse alert test'.",
                   "%s", err.text);
    json_decref(outcomes);
}

void webhooks_examine(const struct visit *visit, const json_t *health)
{
    const json_t *webhooks = json_object_get(health, "webhooks");

    if (!webhooks)
        chart_skip(CHECK_WEBHOOKS, "for root and daemon.admins");
    else if (visit->test_webhooks && json_array_size(webhooks) > 0)
        send_test(visit);
    else
        judge(visit->arena, webhooks, MEND_DELIVERY, "no delivery is failing");
}

void webhooks_examine_files(const struct visit *visit,
                            const struct config *config)
{
    struct error err;
    json_t *trial;

    chart_await(CHECK_WEBHOOKS, "a url_file or secret_file");
    trial = visit_self_test("jobpulsed", config, &err);
    if (trial)
        judge(visit->arena, json_object_get(trial, "webhooks"),
              "Correct that file, and leave it mode 640.",
              "set up; nothing was sent");
    else
        chart_skip(CHECK_WEBHOOKS, "this takes a working jobpulsed");
    json_decref(trial);
}
