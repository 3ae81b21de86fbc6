#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/report/field.h"
#include "daemon/activity/album.h"
#include "tests/unit/unit.h"

enum {
    NODES = 1000,
    RANKS_PER_NODE = 100,
    STALE_MS = 3000,
    ODD_NODE = 500,
    ODD_ROW = 64, /* holds that node's ranks */
};

struct bench {
    struct document document;
    struct album *album;
    struct roster roster;
    struct tracker *tracker;
    int64_t now_ms;
    uint64_t sequence;
    uint64_t progress;
    json_t *activity;
};

/* Changes a node's report, or returns false to withhold it. */
typedef bool twist_fn(int node, Pb__Report *report);

static int set_up(void **state)
{
    struct bench *bench = xcalloc(1, sizeof(*bench));
    Pb__JobKey key = PB__JOB_KEY__INIT;

    key.id = "1";
    document_init(&bench->document, "main", &key);
    bench->album = album_create(&bench->document);
    roster_init(&bench->roster, STALE_MS);
    bench->roster.size = NODES * RANKS_PER_NODE;
    bench->now_ms = 1000000;
    bench->tracker =
        album_track(bench->album, "w", &bench->roster, bench->now_ms);
    *state = bench;
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    json_decref(bench->activity);
    album_destroy(bench->album);
    roster_clear(&bench->roster);
    document_clear(&bench->document);
    free(bench);
    return 0;
}

/* Each report comes twice. */
static void send_report(struct bench *bench, int node, twist_fn *twist)
{
    Pb__Report report = PB__REPORT__INIT;
    Pb__Flow flow = PB__FLOW__INIT;
    char name[16], ranks[32];
    int64_t moved_ms;

    snprintf(name, sizeof(name), "n%d", node);
    snprintf(ranks, sizeof(ranks), "%d-%d", node * RANKS_PER_NODE,
             (node + 1) * RANKS_PER_NODE - 1);
    flow.amount = 30;
    flow.span_ms = 1000;
    report.size = NODES * RANKS_PER_NODE;
    report.ranks = ranks;
    report.incarnation = 1;
    report.sequence = bench->sequence;
    report.progress = bench->progress;
    report.written_flow = &flow;
    if (twist && !twist(node, &report))
        return;
    for (int i = 0; i < 2; i++) {
        roster_take(&bench->roster, name, &report, bench->now_ms, &moved_ms);
        tracker_report(bench->tracker, name, &report);
    }
}

/* Returns the world as it is afterwards. */
static const json_t *run(struct bench *bench, int seconds, bool advances,
                         twist_fn *twist)
{
    while (seconds-- > 0) {
        bench->sequence++;
        bench->progress += advances;
        for (int node = 0; node < NODES; node++)
            send_report(bench, node, twist);
        tracker_tick(bench->tracker, bench->now_ms + 600);
        bench->now_ms += 1000;
    }
    json_decref(bench->activity);
    bench->activity = album_json(bench->album, bench->now_ms - 400);
    return json_array_get(json_object_get(bench->activity, "worlds"), 0);
}

static const char *row_of(const json_t *world, size_t row)
{
    return field_raw(json_array_get(json_object_get(world, "rows"), row),
                     "states");
}

static void assert_text(const json_t *value, const char *expected)
{
    char *text = json_dumps(value, JSON_COMPACT);

    assert_string_equal(text, expected);
    free(text);
}

/* One rank computes, and the others on its node or on all nodes wait. */
static bool examine(int node, Pb__Report *report)
{
    static Pb__StateRanks odd = PB__STATE_RANKS__INIT;
    static Pb__StateRanks rest = PB__STATE_RANKS__INIT;
    static Pb__StateRanks *states[] = {&rest, &odd};

    odd.state = PB__STATE__COMPUTING;
    odd.ranks = "50000";
    rest.state = PB__STATE__WAITING;
    rest.ranks = node == ODD_NODE ? "50001-50099" : report->ranks;
    report->states = states;
    report->n_states = node == ODD_NODE ? 2 : 1;
    return true;
}

static bool lose_node(int node, Pb__Report *report UNUSED)
{
    return node != ODD_NODE;
}

static bool freeze(int node UNUSED, Pb__Report *report)
{
    report->pause = PB__PAUSE__FROZEN;
    return true;
}

static bool end(int node UNUSED, Pb__Report *report)
{
    report->ended = true;
    return true;
}

static void one_odd_rank_shows_once_the_world_is_still(void **state)
{
    const json_t *world;

    run(*state, 2, true, examine);
    world = run(*state, 2, false, examine);
    assert_string_equal(row_of(world, ODD_ROW - 1), "aaww");
    assert_string_equal(row_of(world, ODD_ROW), "aacc");
    assert_text(json_object_get(world, "now"),
                "[{\"state\":\"c\",\"ranks\":\"50000\"},"
                "{\"state\":\"w\",\"ranks\":\"0-49999,50001-99999\"}]");
    assert_text(
        json_object_get(world, "series"),
        "{\"progress\":{\"unit\":\"signs/s\",\"values\":[null,1000,0,0]},"
        "\"written\":{\"unit\":\"bytes/s\","
        "\"values\":[30000,30000,30000,30000]}}");
}

static void absence_silence_suspension_and_the_end_show(void **state)
{
    struct bench *bench = *state;
    const json_t *world;

    run(*state, 1, true, lose_node);
    run(*state, 1, true, NULL);
    run(*state, 4, true, lose_node);
    run(*state, 1, false, freeze);
    run(*state, 1, false, end);
    tracker_tick(bench->tracker, bench->now_ms + 5000);
    world = run(*state, 0, false, NULL);
    assert_string_equal(row_of(world, ODD_ROW), ".aaa??zx");
    assert_string_equal(row_of(world, 0), "aaaaaazx");
}

static void a_new_world_replaces_one_that_ended_well(void **state)
{
    struct bench *bench = *state;
    const json_t *worlds;
    char name[] = "1";

    for (; name[0] < '0' + CHART_MAX_PER_JOB; name[0]++)
        assert_non_null(album_track(bench->album, name, &bench->roster, 0));
    assert_null(album_track(bench->album, "new", &bench->roster, 0));
    json_array_append_new(bench->document.incidents,
                          json_pack("{ss}", "world", "1"));
    album_close(bench->album, "1");
    album_close(bench->album, "2");
    assert_non_null(album_track(bench->album, "new", &bench->roster, 0));
    run(bench, 0, false, NULL);
    worlds = json_object_get(bench->activity, "worlds");
    assert_int_equal(json_array_size(worlds), CHART_MAX_PER_JOB);
    assert_true(field_is(json_array_get(worlds, 1), "world", "1"));
    assert_true(field_is(json_array_get(worlds, 2), "world", "3"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static bool reads_network_once(int node, Pb__Report *report)
{
    static Pb__Flow idle = PB__FLOW__INIT;

    idle.span_ms = 60000;
    if (node == ODD_NODE && report->sequence == 1)
        report->network_flow = &idle;
    return true;
}

static void an_idle_network_is_not_taken_to_stay_idle(void **state)
{
    const json_t *world = run(*state, 10, true, reads_network_once);
    const json_t *values = json_object_get(
        json_object_get(json_object_get(world, "series"), "network"), "values");

    assert_true(json_is_number(json_array_get(values, 0)));
    assert_true(json_is_null(json_array_get(values, 8)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(
            an_idle_network_is_not_taken_to_stay_idle, set_up, tear_down),
        TEST(one_odd_rank_shows_once_the_world_is_still),
        TEST(absence_silence_suspension_and_the_end_show),
        TEST(a_new_world_replaces_one_that_ended_well),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
