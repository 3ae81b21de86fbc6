#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/service/bearer.h"

static struct bearer *bearer;
static int64_t connected_since_ms; /* of n2; n10 is always there */
static int sent;
static char holder[8];
static uint64_t number;
static char *text;

static int64_t connected_ms(UNUSED void *owner, const char *node)
{
    return strcmp(node, "n2") == 0 ? connected_since_ms : 0;
}

static int send_to(void *owner, const char *node,
                   const ProtobufCMessage *message)
{
    const Pb__OwnerReport *report = (const Pb__OwnerReport *)message;

    if (connected_ms(owner, node) < 0)
        return -1;
    sent++;
    snprintf(holder, sizeof(holder), "%s", node);
    number = report->number;
    free(text);
    text = xstrdup(report->json);
    return 0;
}

static int set_up(UNUSED void **state)
{
    bearer = bearer_create(&(struct bearer_owner){send_to, connected_ms, NULL});
    connected_since_ms = sent = 0;
    return 0;
}

static int tear_down(UNUSED void **state)
{
    bearer_destroy(bearer);
    return 0;
}

/* Takes over incidents. */
static void post(json_t *incidents, int64_t now_ms)
{
    json_t *report =
        json_pack("{s{ss si si s[ss]} so}", "job", "id", "7", "uid", 0,
                  "attempt", 0, "nodes", "n10", "n2", "incidents", incidents);

    bearer_post(bearer, report, now_ms);
    json_decref(report);
    bearer_tick(bearer, now_ms);
}

static void answer(char *error, int64_t now_ms)
{
    Pb__OwnerReceipt receipt = PB__OWNER_RECEIPT__INIT;
    Pb__JobKey job = PB__JOB_KEY__INIT;

    job.id = "7";
    receipt.job = &job;
    receipt.number = number;
    receipt.error = error;
    bearer_take_receipt(bearer, holder, &receipt);
    bearer_tick(bearer, now_ms);
}

static void assert_sent(int count, const char *node)
{
    assert_int_equal(sent, count);
    assert_string_equal(holder, node);
}

static void nodes_are_tried_until_one_has_written(UNUSED void **state)
{
    post(json_array(), 0);
    assert_sent(1, "n2");
    answer("disk full", 100);
    assert_sent(2, "n10");
    answer("disk full", 200);
    bearer_tick(bearer, 1199);
    assert_sent(2, "n10");
    bearer_tick(bearer, 1200);
    assert_sent(3, "n2");
    answer(NULL, 1300);
    bearer_tick(bearer, BEARER_LIFE_MS - 1);
    assert_sent(3, "n2");
}

static void a_lost_receipt_is_no_delivery(UNUSED void **state)
{
    post(json_array(), 0);
    connected_since_ms = 50;
    bearer_tick(bearer, 100);
    assert_sent(2, "n10");
    bearer_tick(bearer, 100 + BEARER_RECEIPT_MS);
    bearer_tick(bearer, 1100 + BEARER_RECEIPT_MS);
    assert_sent(3, "n2");
    bearer_tick(bearer, BEARER_LIFE_MS);
    assert_sent(3, "n2");
}

static void newer_reports_wait_and_the_last_one_counts(UNUSED void **state)
{
    connected_since_ms = -1;
    post(json_pack("[s]", "first"), 0);
    post(json_pack("[s]", "second"), 100);
    post(json_pack("[s]", "third"), 200);
    assert_sent(1, "n10");
    answer(NULL, 300);
    assert_sent(2, "n10");
    assert_non_null(strstr(text, "third"));
}

static void a_large_report_keeps_its_latest_incident(UNUSED void **state)
{
    char *large = xasprintf("%*s", BEARER_MAX_REPORT_BYTES, "");

    post(json_pack("[{ss} {ss s[ss]}]", "summary", "old", "summary", "new",
                   "groups", "culprit", large),
         0);
    assert_non_null(
        strstr(text, "[{\"summary\":\"new\",\"groups\":[\"culprit\"]}]"));
    free(large);
}

static bool is_news(const char *incidents)
{
    json_t *report =
        json_pack("{so}", "incidents", json_loads(incidents, 0, NULL));
    bool news = bearer_is_news(report);

    json_decref(report);
    return news;
}

static void a_silent_agent_alone_is_no_news(UNUSED void **state)
{
    assert_false(is_news("[]"));
    assert_false(is_news("[{\"kind\": \"node_lost\", \"advancing\": true}]"));
    assert_false(is_news("[{\"kind\": \"node_lost\", \"groups\": [{}]}]"));
    assert_true(is_news(
        "[{\"kind\": \"node_lost\", \"groups\": [{\"frames\": [{}]}]}]"));
    assert_true(is_news("[{\"kind\": \"node_lost\"}, {\"kind\": \"crash\"}]"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(nodes_are_tried_until_one_has_written),
        TEST(a_lost_receipt_is_no_delivery),
        TEST(newer_reports_wait_and_the_last_one_counts),
        TEST(a_large_report_keeps_its_latest_incident),
        TEST(a_silent_agent_alone_is_no_news),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
