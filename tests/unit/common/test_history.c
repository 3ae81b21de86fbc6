#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/store/history/history.h"
#include "common/store/history/moment.h"
#include "common/store/sql.h"
#include "tests/unit/unit.h"

#define BEGAN "2026-03-01T10:00:00.000Z"
#define HOUR_LATER "2026-03-01T11:00:00.000Z"
#define HOUR_MS INT64_C(3600000)

static void times_are_read_as_people_type_them(void **state UNUSED)
{
    /* The text, its time, and its time as the end of a period. */
    static const char *const cases[][3] = {
        {" Now ", "2026-03-30T10:00:00.000Z"},
        {"3d", "2026-03-27T10:00:00.000Z"},
        {"2 Weeks ago", "2026-03-16T10:00:00.000Z"},
        {"1h30m", "2026-03-30T08:30:00.000Z"},
        {"today", "2026-03-29T22:00:00.000Z", "2026-03-30T22:00:00.000Z"},
        /* A day of 23 hours. */
        {"Yesterday", "2026-03-28T23:00:00.000Z", "2026-03-29T22:00:00.000Z"},
        {"2026/1/31", "2026-01-30T23:00:00.000Z", "2026-01-31T23:00:00.000Z"},
        {"9:05", "2026-03-30T07:05:00.000Z"},
        {"yesterday 14:30", "2026-03-29T12:30:00.000Z"},
        {"2026-03-01t14:30:05", "2026-03-01T13:30:05.000Z"},
        {"2026-03-01T14:30:05.25Z", "2026-03-01T14:30:05.250Z"},
        {"2026-03-01 14:30 -0530", "2026-03-01T20:00:00.000Z"},
        {""},
        {"3"},
        {"3x"},
        {"-3d"},
        {"2026-02-29"},
        {"2026-13-01"},
        {"24:00"},
        {"01/03/2026"},
        {"today 5"},
        {"nowhere"},
        {"14:30 CET"},
    };
    int64_t now_ms = clock_parse("2026-03-30T10:00:00.000Z");

    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (int end = 0; end < 2; end++) {
            const char *wanted = cases[i][1 + (end && cases[i][2])];
            int64_t wall_ms = 0;

            assert_int_equal(moment_read(cases[i][0], now_ms, end, &wall_ms),
                             wanted != NULL);
            if (wanted)
                assert_string_equal(
                    clock_format(wall_ms, (char[CLOCK_TEXT_SIZE]){0}), wanted);
        }
    }
}

/* Of 10 ranks, for a minute so far. Takes over more. */
static json_t *make_incident(int id, json_t *more)
{
    json_t *incident = json_pack(
        "{si ss ss ss ss ss ss si si}", "id", id, "world", "w", "kind",
        "deadlock", "certainty", "confirmed", "signature", "ab", "began", BEGAN,
        "detected", BEGAN, "size", 10, "stalled_seconds", 60);

    json_object_update(incident, more);
    json_decref(more);
    return incident;
}

/* Of user 1000. Takes over nodes and incident, which may be NULL. */
static json_t *make_report(int id, json_t *nodes, json_t *incident)
{
    return xcheck(json_pack("{s{ss so si si ss so} s[{ss ss}] s[o*]}", "job",
                            "cluster", "main", "id", json_sprintf("%d", id),
                            "uid", 1000, "attempt", 0, "started", BEGAN,
                            "nodes", nodes, "worlds", "world", "w",
                            "executable", "/app", "incidents", incident));
}

/* Takes over report. */
static void put(struct store *store, json_t *report)
{
    assert_int_equal(store_put(store, report, NULL), 0);
    json_decref(report);
}

/* Takes over arguments. */
static json_t *ask(struct store *store, history_fn *question, json_t *arguments)
{
    struct error err = {""};
    json_t *answer = question(store, arguments, &err);

    assert_string_equal(err.text, "");
    json_decref(arguments);
    return answer;
}

static const json_t *row_of(const json_t *answer, const char *list, size_t at)
{
    return json_array_get(json_object_get(answer, list), at);
}

static void assert_near(const json_t *row, const char *member, double wanted)
{
    assert_true(json_is_number(json_object_get(row, member)));
    assert_true(fabs(json_number_value(json_object_get(row, member)) - wanted) <
                1e-3);
}

static void hours_are_counted_while_ranks_wait(void **state UNUSED)
{
    static const struct {
        const char *more;
        double hours;
        bool world_ended, job_ended, open;
    } cases[] = {
        {"{}", 20, .open = true},
        {"{}", 10, .job_ended = true},
        {"{}", 10.0 / 60, .world_ended = true},
        {"{\"resolved\": \"" HOUR_LATER "\"}", .hours = 10.0 / 60},
        {"{\"advancing\": true}", 0, .open = true},
        {"{\"kind\": \"straggler\", \"straggler\": {\"cost_percent\": 25}}", 5,
         .open = true},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct store *store = store_open_memory(NULL);
        json_t *report =
            make_report(1, json_array(),
                        make_incident(1, json_loads(cases[i].more, 0, NULL)));
        json_t *answer;

        json_object_set(json_array_get(json_object_get(report, "worlds"), 0),
                        "ended", json_boolean(cases[i].world_ended));
        if (cases[i].job_ended)
            json_object_set_new(json_object_get(report, "job"), "ended",
                                json_string(HOUR_LATER));
        put(store, report);
        answer = ask(store, history_incidents,
                     json_pack("{sI}", "live_ms",
                               (json_int_t)clock_parse(BEGAN) + 2 * HOUR_MS));
        assert_near(row_of(answer, "incidents", 0), "core_hours",
                    cases[i].hours);
        assert_int_equal(field_flag(row_of(answer, "incidents", 0), "open"),
                         cases[i].open);
        json_decref(answer);
        store_close(store);
    }
}

static void one_incident_is_shown_to_its_owner_alone(void **state UNUSED)
{
    struct store *store = store_open_memory(NULL);
    json_t *answer;

    for (int id = 1; id <= 3; id++)
        put(store, make_report(1, json_array(), make_incident(id, NULL)));
    answer = ask(store, history_incident,
                 json_pack("{ss si sI}", "id", "2", "owner", 1000, "live_ms",
                           (json_int_t)clock_parse(BEGAN) + HOUR_MS));
    assert_int_equal(field_count(row_of(answer, "incidents", 0), "id"), 2);
    assert_near(row_of(answer, "incidents", 0), "stalled_seconds", 3600);
    assert_null(row_of(answer, "incidents", 1));
    json_decref(answer);
    assert_true(json_is_null(ask(store, history_incident,
                                 json_pack("{si si}", "id", 2, "owner", 7))));
    assert_true(
        json_is_null(ask(store, history_incident, json_pack("{si}", "id", 4))));
    store_close(store);
}

static void blame_is_shared_out_once_a_run(void **state UNUSED)
{
    struct store *store = store_open_memory(NULL);
    json_t *answer;

    put(store, make_report(
                   1, json_pack("[ss]", "a", "b"),
                   make_incident(1, json_pack("{s[s] ss}", "culprit_nodes", "a",
                                              "culprit_basis", "guess"))));
    put(store,
        make_report(1, json_pack("[ss]", "a", "b"), make_incident(2, NULL)));
    put(store, make_report(2, json_pack("[ss]", "b", "c"), NULL));
    /* Runs of another size have a rate of their own. */
    put(store, make_report(3, json_pack("[s]", "a"), NULL));
    answer = ask(store, history_nodes, json_object());
    assert_true(field_is(row_of(answer, "nodes", 0), "node", "a"));
    assert_near(row_of(answer, "nodes", 0), "observed", (0.75 + 0.5) / 2);
    assert_near(row_of(answer, "nodes", 0), "expected", 0.25);
    assert_near(row_of(answer, "nodes", 1), "observed", (0.25 + 0.5) / 2);
    assert_near(row_of(answer, "nodes", 1), "expected", 0.5);
    assert_null(row_of(answer, "nodes", 2));
    json_decref(answer);
    store_close(store);
}

/* Of 1000 runs on 50 pairs of nodes, a tenth fail by chance. */
static void only_a_bad_node_stands_out(void **state UNUSED)
{
    struct store *store = store_open_memory(NULL);
    unsigned short seed[3] = {1, 2, 3};
    json_t *answer;

    for (int id = 1; id <= 1000; id++) {
        int first = id == 1 ? 998 : id % 50 * 2;
        bool bad = first == 16 && erand48(seed) < 0.6;
        int culprit = first + (bad || erand48(seed) < 0.5);
        json_t *incident =
            bad || id == 1 || erand48(seed) < 0.1
                ? make_incident(id, json_pack("{s[o]}", "culprit_nodes",
                                              json_sprintf("n%d", culprit)))
                : NULL;

        put(store, make_report(id,
                               json_pack("[oo]", json_sprintf("n%d", first),
                                         json_sprintf("n%d", first + 1)),
                               incident));
    }
    answer = ask(store, history_nodes, json_object());
    assert_true(field_is(row_of(answer, "nodes", 0), "node", "n17"));
    for (size_t i = 0; row_of(answer, "nodes", i); i++)
        assert_int_equal(field_flag(row_of(answer, "nodes", i), "stands_out"),
                         i == 0);
    json_decref(answer);
    store_close(store);
}

static void a_question_takes_no_lock_from_a_writer(void **state UNUSED)
{
    char path[] = "/tmp/test_history.XXXXXX";
    int fd = mkstemp(path);
    struct store *writer = store_open(path, NULL);
    struct store *reader = store_open(path, NULL);
    struct sql *writing;
    json_t *answer;

    put(writer, make_report(1, json_array(), make_incident(1, NULL)));
    writing = sql_begin(writer);
    sql_rows(writing, "DELETE FROM jobs", "[]");
    answer = ask(reader, history_signatures, json_object());
    assert_true(
        field_is(row_of(answer, "signatures", 0), "pattern", "1 of 1 run"));
    assert_non_null(sql_end(writing, NULL, NULL));
    json_decref(answer);
    store_close(reader);
    store_close(writer);
    close(fd);
    unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_read_as_people_type_them),
        cmocka_unit_test(hours_are_counted_while_ranks_wait),
        cmocka_unit_test(one_incident_is_shown_to_its_owner_alone),
        cmocka_unit_test(blame_is_shared_out_once_a_run),
        cmocka_unit_test(only_a_bad_node_stands_out),
        cmocka_unit_test(a_question_takes_no_lock_from_a_writer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
