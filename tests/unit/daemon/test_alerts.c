#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/arena.h"
#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/store/outbox.h"
#include "common/store/silences.h"
#include "daemon/alerts/courier.h"
#include "daemon/alerts/event.h"
#include "daemon/alerts/formats.h"
#include "daemon/alerts/ledger.h"
#include "daemon/alerts/routing.h"
#include "tests/unit/unit.h"

#define LATER "'2026-03-01T10:09:00.000Z'"
#define RESOLVED "{'resolved': " LATER "}"
#define ENDED "{'ended': " LATER "}"
#define STALL(mount, type, node)                                               \
    "{'kind': 'io_stall', 'io': {'stalls': [{'mount': '" mount                 \
    "', 'file_system': '" type "', 'node': '" node "'}]}}"
#define HOUR_MS INT64_C(3600000)

static struct {
    struct arena *arena;
    struct store *store;
    json_t *argument;
    json_t *heard; /* by the last call of drain() */
} bench;

/* JSON with single quotes. */
static json_t *parse(const char *text)
{
    char *copy = arena_strdup(bench.arena, text);

    for (char *quote; (quote = strchr(copy, '\''));)
        *quote = '"';
    return xcheck(json_loads(copy, 0, NULL));
}

static json_t *merge(json_t *object, const char *text)
{
    json_t *more = parse(text);

    json_object_update(object, more);
    json_decref(more);
    return object;
}

static int set_up(UNUSED void **state)
{
    char *settings[] = {"webhooks.all.url=http://127.0.0.1/",
                        "webhooks.sure.url=http://127.0.0.1/",
                        "webhooks.sure.certainty=confirmed",
                        "webhooks.gpu.url=http://127.0.0.1/",
                        "webhooks.gpu.partitions=gpu*",
                        "webhooks.gpu.kinds=[Job_Idle, deadlock]"};
    struct config *config =
        config_load(NULL, settings, COUNT_OF(settings), NULL);
    char path[] = "/tmp/test_alerts.XXXXXX";

    assert_non_null(mkdtemp(path));
    bench.arena = arena_create();
    /* An archive's store is in memory. */
    bench.store =
        store_open_scratch(arena_printf(bench.arena, "%s/db", path), NULL);
    store_close(bench.store);
    bench.store =
        store_open_archive(arena_printf(bench.arena, "%s/db", path), NULL);
    unlink(arena_printf(bench.arena, "%s/db", path));
    rmdir(path);
    bench.argument =
        json_pack("{so sI sb}", "routes", routing_routes(config), "now",
                  (json_int_t)1772359200000, "changed", true);
    bench.heard = json_array();
    config_destroy(config);
    return bench.store ? 0 : -1;
}

static int tear_down(UNUSED void **state)
{
    store_close(bench.store);
    json_decref(bench.argument);
    json_decref(bench.heard);
    arena_destroy(bench.arena);
    return 0;
}

static int64_t now(void)
{
    return sql_number(bench.argument, "now");
}

static void review_after(int64_t ms)
{
    json_object_set_new(bench.argument, "now", json_integer(now() + ms));
    json_object_set_new(bench.argument, "changed", json_false());
    assert_non_null(ledger_review(bench.store, bench.argument, NULL));
    json_object_set_new(bench.argument, "changed", json_true());
}

/* Job id has a confirmed deadlock with the same id, but for what is given. */
static int try_put(int id, const char *job_text, const char *incident_text)
{
    json_t *job = json_pack("{ss ss si si ss s[ss]}", "cluster", "main", "id",
                            arena_printf(bench.arena, "%d", id), "uid", 7,
                            "attempt", 0, "user", "ann", "nodes", "n1", "n2");
    json_t *incident =
        json_pack("{si ss ss ss ss}", "id", id, "world", "w", "kind",
                  "deadlock", "certainty", "confirmed", "culprit_ranks", "");
    json_t *report = json_pack("{so s[o]}", "job", merge(job, job_text),
                               "incidents", merge(incident, incident_text));
    int rc =
        store_put_and(bench.store, report, ledger_take, bench.argument, NULL);

    json_decref(report);
    return rc;
}

#define put(...) assert_int_equal(try_put(__VA_ARGS__), 0)

/* Empties the outbox, and returns the first letter of each event's verb. */
static const char *drain(const char *endpoint)
{
    struct sql *sql = sql_begin(bench.store);
    const char *letters = "";

    json_array_clear(bench.heard);
    for (json_t *message; (message = outbox_next(sql, endpoint));) {
        json_t *event = json_object_get(message, "body");

        letters = arena_printf(bench.arena, "%s%c", letters,
                               strchr(field_raw(event, "type"), '.')[1]);
        json_array_append(bench.heard, event);
        outbox_remove(sql, sql_number(message, "serial"));
    }
    assert_non_null(sql_end(sql, NULL, NULL));
    return letters;
}

#define expect(endpoint, letters) assert_string_equal(drain(endpoint), letters)

static const json_t *heard(size_t index, const char *member)
{
    return json_object_get(
        json_object_get(json_array_get(bench.heard, index), "data"), member);
}

static json_t *formatted(enum webhook_format format, size_t index)
{
    return json_loads(
        arena_take(
            bench.arena,
            formats_body(format, json_array_get(bench.heard, index), now())),
        0, NULL);
}

static void silence(const char *matchers)
{
    struct sql *sql = sql_begin(bench.store);
    json_t *object = parse(matchers);

    json_object_set_new(
        object, "expires",
        json_string(clock_format(now() + HOUR_MS, (char[CLOCK_TEXT_SIZE]){0})));
    assert_true(silences_add(sql, object, now()));
    assert_non_null(sql_end(sql, NULL, NULL));
    json_decref(object);
}

static void routes_decide_who_hears_what(UNUSED void **state)
{
    put(1, "{}", "{'certainty': 'suspected'}");
    put(1, "{}", "{'certainty': 'suspected', 'summary': 'Other words.'}");
    expect("sure", "");
    put(1, "{}", "{}");
    put(1, "{}", RESOLVED);
    put(1, ENDED, RESOLVED);
    expect("all", "our");
    expect("sure", "or");
    expect("gpu", "");
    put(2, "{'partition': 'gpu-long'}", "{'kind': 'job_idle'}");
    put(2, ENDED, "{'kind': 'job_idle'}");
    expect("all", "");
    expect("gpu", "or");
    assert_string_equal(field_raw(heard(1, "alert"), "reason"), "ended");
}

static void a_mount_or_node_is_one_alert(UNUSED void **state)
{
    for (int id = 1; id <= 12; id++)
        put(id, "{}", STALL("/scratch", "lustre", "n1"));
    for (int id = 1; id < 12; id++)
        put(id, ENDED, STALL("/scratch", "lustre", "n2"));
    expect("all", "ou");
    put(12, ENDED, STALL("/scratch", "lustre", "n1"));
    expect("all", "r");
    assert_int_equal(sql_number(heard(0, "alert"), "jobs"), 12);

    put(20, "{}", STALL("/tmp", "xfs", "n1"));
    put(21, "{}", STALL("/tmp", "xfs", "n2"));
    put(22, "{}", STALL("/tmp", "xfs", "n2"));
    expect("all", "oo");
    put(30, "{}",
        "{'kind': 'node_lost', 'certainty': 'suspected', 'culprit_nodes': "
        "['n2']}");
    put(31, "{}", "{'kind': 'network_stall', 'culprit_nodes': ['n1', 'n2']}");
    expect("all", "ou");
    put(30, "{}", "{}"); /* It turns out to be the job's own fault. */
    expect("all", "o");
    put(31, "{}", RESOLVED);
    expect("all", "r");
}

static void a_crash_is_told_once(UNUSED void **state)
{
    json_t *body;

    put(1, "{}", "{'kind': 'crash'}");
    assert_non_null(ledger_repeat(
        bench.store, merge(bench.argument, "{'endpoint': 'all'}"), NULL));
    put(1, ENDED, "{'kind': 'crash'}");
    put(2, ENDED, "{'kind': 'checkpoint_incomplete'}");
    put(3, ENDED, "{'kind': 'rank_lost', 'world_ended': true}");
    review_after(HOUR_MS);
    expect("all", "ooo");
    body = formatted(WEBHOOK_ALERTMANAGER, 0);
    assert_in_range(clock_parse(field_raw(json_array_get(body, 0), "endsAt")),
                    now() + 1, now() + HOUR_MS);
    json_decref(body);
}

static void labels_stay_and_open_alerts_repeat(UNUSED void **state)
{
    json_t *first, *last;

    put(1, "{}", "{'certainty': 'suspected', 'kind': 'rank_stuck'}");
    expect("all", "o");
    first = formatted(WEBHOOK_ALERTMANAGER, 0);
    merge(bench.argument, "{'endpoint': 'all'}");
    assert_non_null(ledger_repeat(bench.store, bench.argument, NULL));
    assert_non_null(ledger_repeat(bench.store, bench.argument, NULL));
    put(1, "{'partition': 'late'}", "{}");
    put(1, "{'partition': 'late'}", RESOLVED);
    expect("all", "our");
    last = formatted(WEBHOOK_ALERTMANAGER, 2);
    assert_true(json_equal(json_object_get(json_array_get(first, 0), "labels"),
                           json_object_get(json_array_get(last, 0), "labels")));
    assert_int_equal(clock_parse(field_raw(json_array_get(last, 0), "endsAt")),
                     now());
    json_decref(first);
    json_decref(last);
}

static void silences_hold_back_but_never_strand(UNUSED void **state)
{
    put(1, "{}", "{}");
    silence("{'user': 'bob,ann', 'kind': 'deadlock'}");
    put(1, "{}", "{'culprit_ranks': '3'}");
    put(1, "{}", RESOLVED);
    put(2, "{}", "{}");
    put(3, "{}", "{}");
    put(3, "{}", RESOLVED);
    review_after(HOUR_MS - 1);
    expect("all", "or");
    review_after(1);
    expect("all", "o");
    assert_string_equal(field_raw(heard(0, "job"), "id"), "2");

    silence("{'node': 'n1'}");
    put(4, "{}", "{}");
    put(5, "{}", "{'culprit_nodes': ['n1']}");
    expect("all", "");
    put(6, "{}", "{'culprit_nodes': ['n1', 'n2']}");
    expect("all", "o");
}

static void an_incident_is_never_stored_without_its_alert(UNUSED void **state)
{
    struct sql *sql = sql_begin(bench.store);

    sql_rows(sql,
             "CREATE TEMP TRIGGER full BEFORE INSERT ON outbox BEGIN SELECT "
             "raise(ABORT, 'no room'); END",
             "[]");
    assert_non_null(sql_end(sql, NULL, NULL));
    assert_int_equal(try_put(1, "{}", "{}"), -1);
    assert_int_equal(store_last_incident_id(bench.store, NULL), 0);
}

static void the_outbox_is_bounded_and_fair(UNUSED void **state)
{
    struct sql *sql;
    json_t *next;

    put(1, "{}", "{}");
    put(1, "{}", RESOLVED);
    put(2, "{}", "{}");
    sql = sql_begin(bench.store);
    outbox_note_refusal(sql, sql_number(outbox_next(sql, "all"), "serial"));
    assert_non_null(sql_end(sql, NULL, NULL));
    expect("all", "oor");
    assert_string_equal(field_raw(heard(0, "job"), "id"), "2");

    put(3, "{}", "{}");
    put(3, "{}", RESOLVED);
    sql = sql_begin(bench.store);
    sql_rows(
        sql,
        "WITH n(i) AS (SELECT 3 UNION SELECT i + 1 FROM n WHERE i < ?1)"
        " INSERT INTO outbox (endpoint, topic, alert, opens, queued_ms, body)"
        " SELECT 'all', i, 0, 0, ?2, '{}' FROM n",
        "[iI]", OUTBOX_MAX_MESSAGES, (json_int_t)now() * 2);
    assert_non_null(sql_end(sql, NULL, NULL));
    put(4, "{}", "{}");
    sql = sql_begin(bench.store);
    next = outbox_next(sql, "all");
    assert_int_equal(
        sql_number(
            sql_row(sql,
                    "SELECT count(*) AS n FROM outbox WHERE endpoint = 'all'",
                    "[]"),
            "n"),
        OUTBOX_MAX_MESSAGES - 1);
    assert_int_equal(json_object_size(json_object_get(next, "body")), 0);
    assert_non_null(sql_end(sql, NULL, NULL));

    put(2, ENDED, "{}");
    review_after(24 * HOUR_MS * OUTBOX_MAX_DAYS + 1);
    expect("sure", "o"); /* Job 4 still hangs. */
}

static void users_text_stays_text_and_bounded(UNUSED void **state)
{
    char *huge = memset(arena_alloc(bench.arena, 2, EVENT_MAX_BYTES), 'x',
                        EVENT_MAX_BYTES + 1);
    json_t *body;
    const char *text;
    size_t ticks = 0;

    put(1, "{'name': '`@all <!channel> <http://x|y>```'}",
        arena_printf(bench.arena,
                     "{'summary': '``` <@U1>', 'groups': [{'call': '%s'}]}",
                     huge));
    expect("all", "o");
    assert_true(json_is_true(heard(0, "truncated")));
    assert_string_equal(field_raw(heard(0, "incident"), "kind"), "deadlock");
    assert_in_range(
        json_dumpb(json_array_get(bench.heard, 0), NULL, 0, JSON_COMPACT), 1,
        EVENT_MAX_BYTES);
    body = formatted(WEBHOOK_SLACK, 0);
    text = field_raw(body, "text");
    assert_non_null(strstr(text, "`job 1 ('@all"));
    assert_null(strchr(text, '<'));
    for (; *text; text++)
        ticks += *text == '`';
    assert_int_equal(ticks, 2 + 2 + 6);
    json_decref(body);
}

static void pauses(UNUSED void **state)
{
    static const struct {
        const char *value;
        int64_t ms;
    } cases[] = {
        {" 120\r\n", 120000},
        {" Sun, 01 Mar 2026 10:00:30 GMT\r\n", 30000},
        {"Sun, 01 Mar 2026 09:00:00 GMT", 0},
        {"99999999999999999999999", HTTP_MAX_RETRY_AFTER_MS},
        {"-5", 0},
        {"soon", 0},
        {"", 0},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(http_retry_after_ms(cases[i].value, now()),
                         cases[i].ms);
    assert_int_equal(courier_pause_ms(1, 0), 1000);
    assert_int_equal(courier_pause_ms(3, 1999), 2001);
    assert_int_equal(courier_pause_ms(100000, 0), COURIER_MAX_PAUSE_MS);
}

static void urls_show_only_their_host(UNUSED void **state)
{
    static const struct {
        char *url;
        const char *host;
        enum webhook_format format;
    } cases[] = {
        {"https://hooks.slack.com/services/T/B/x", "hooks.slack.com",
         WEBHOOK_SLACK},
        {"http://me:pw@am:9093/api/v2/alerts", "am:9093", WEBHOOK_ALERTMANAGER},
        {"http://h?token=x", "h", WEBHOOK_JSON},
        {"http://me:p/w@h/", "me", WEBHOOK_JSON},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct endpoint *endpoint = endpoint_create(
            &(struct webhook_config){.url = cases[i].url}, NULL);

        assert_string_equal(endpoint->host, cases[i].host);
        assert_int_equal(endpoint->format, cases[i].format);
        endpoint_destroy(endpoint);
    }
}

static void mistakes_in_settings_show_no_url(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"webhooks:\n  a.url: ftp://h/TOKEN",
         ":2: webhooks.a.url: expected a URL"},
        {"webhooks:\n  url: http://h/TOKEN", ":2: a web hook needs a name"},
        {"webhooks:\n  a:\n    ulr: http://h/TOKEN",
         "the nearest is webhooks.NAME.url"},
        {"webhooks.a.url: http://h\nwebhooks.A.url: http://h",
         "twice, first on line 1"},
        {"\nwebhooks.a.format: slack",
         ":2: webhooks.a needs either url or url_file"},
        {"webhooks.a b.url: http://h", "letters, digits"},
        {"webhooks.a.kinds: [hang]", "one of crash"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int fd = memfd_create("settings", 0);
        struct error err;

        dprintf(fd, "%s", cases[i][0]);
        assert_null(config_load(
            arena_printf(bench.arena, "/proc/self/fd/%d", fd), NULL, 0, &err));
        if (!strstr(err.text, cases[i][1]) || strstr(err.text, "TOKEN"))
            fail_msg("%s", err.text);
        close(fd);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(routes_decide_who_hears_what),
        TEST(a_mount_or_node_is_one_alert),
        TEST(a_crash_is_told_once),
        TEST(labels_stay_and_open_alerts_repeat),
        TEST(silences_hold_back_but_never_strand),
        TEST(an_incident_is_never_stored_without_its_alert),
        TEST(the_outbox_is_bounded_and_fair),
        TEST(users_text_stays_text_and_bounded),
        TEST(pauses),
        TEST(urls_show_only_their_host),
        TEST(mistakes_in_settings_show_no_url),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
