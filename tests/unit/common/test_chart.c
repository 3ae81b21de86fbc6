#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/activity/chart.h"
#include "common/base/clock.h"
#include "common/report/field.h"
#include "tests/unit/unit.h"

#define START_MS INT64_C(1800000000000)

/* Adds ticks in which all rows but the second are in one state. */
static void add(struct chart *chart, uint64_t ticks, enum state most,
                enum state second, float progress)
{
    struct instant sample = {.rates = {progress, 0, NAN, NAN}};

    memset(sample.states, most, sizeof(sample.states));
    sample.states[1] = second;
    while (ticks-- > 0)
        chart_add(chart, chart->ticks, &sample);
}

static const char *row_of(const json_t *chart, size_t row)
{
    return field_raw(json_array_get(json_object_get(chart, "rows"), row),
                     "states");
}

static const json_t *series_of(const json_t *chart, const char *name)
{
    return json_object_get(json_object_get(chart, "series"), name);
}

static const json_t *progress_at(const json_t *chart, size_t column)
{
    return json_array_get(
        json_object_get(series_of(chart, "progress"), "values"), column);
}

static void rows_part_the_ranks(void **state UNUSED)
{
    static const uint32_t sizes[] = {1, 2, 127, 128, 129, 100000, 100000000};

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct chart *chart = chart_create("w", sizes[i], START_MS);

        assert_int_equal(chart_first_rank(chart, chart->whole.rows), sizes[i]);
        for (uint32_t row = 0; row < chart->whole.rows; row++) {
            assert_int_equal(chart_row_of(chart, chart_first_rank(chart, row)),
                             row);
            assert_int_equal(
                chart_row_of(chart, chart_first_rank(chart, row + 1) - 1), row);
        }
        chart_destroy(chart);
    }
}

static void a_long_job_is_bounded_and_its_end_legible(void **state UNUSED)
{
    struct chart *chart = chart_create("w", 3, START_MS);
    const json_t *recent;
    json_t *json;

    add(chart, 86400, STATE_ADVANCING, STATE_ADVANCING, 4);
    add(chart, 24, STATE_WAITING, STATE_COMPUTING, 0);
    json = chart_json(chart);
    recent = json_object_get(json, "recent");
    assert_int_equal(field_count(json, "step_seconds"), 512);
    assert_int_equal(field_count(json, "columns"), 169);
    assert_int_equal(strspn(row_of(json, 1), "a"), 169);
    assert_int_equal(json_integer_value(progress_at(json, 0)), 4);
    assert_float_equal(json_number_value(progress_at(json, 168)),
                       4.0 * 384 / 408, 0.01);
    assert_int_equal(field_count(recent, "step_seconds"), 8);
    assert_int_equal(clock_parse(field_raw(recent, "start")),
                     START_MS + (86424 - 96 * 8) * INT64_C(1000));
    assert_string_equal(row_of(recent, 0) + 92, "awww");
    assert_string_equal(row_of(recent, 1) + 92, "accc");
    json_decref(json);
    chart_destroy(chart);
}

static void a_gap_is_silent_and_the_unmeasured_absent(void **state UNUSED)
{
    struct chart *chart = chart_create("w", 2, START_MS);
    json_t *json;

    add(chart, 2, STATE_ADVANCING, STATE_ADVANCING, 1);
    chart_raise_measure(chart, MEASURE_STEPS);
    chart_raise_measure(chart, MEASURE_CALLS);
    chart->ticks += 3;
    add(chart, 1, STATE_ADVANCING, STATE_STOPPED, 7);
    json = chart_json(chart);
    assert_string_equal(row_of(json, 1), "aa???t");
    assert_true(field_is(series_of(json, "progress"), "unit", "steps/s"));
    assert_true(json_is_null(progress_at(json, 0)));
    assert_true(json_is_null(progress_at(json, 3)));
    assert_int_equal(json_integer_value(progress_at(json, 5)), 7);
    assert_non_null(series_of(json, "read"));
    assert_null(series_of(json, "network"));
    assert_null(json_object_get(json, "recent"));
    json_decref(json);
    chart->ticks += 1000000;
    add(chart, 1, STATE_ADVANCING, STATE_ADVANCING, 7);
    json = chart_json(chart);
    assert_memory_equal(row_of(json, 1), "t??", 3);
    assert_string_equal(row_of(json_object_get(json, "recent"), 0) + 93, "??a");
    json_decref(json);
    chart_destroy(chart);
}

static void the_short_form_holds_all_and_is_small(void **state UNUSED)
{
    struct chart *chart = chart_create("w", 100000, START_MS);
    json_t *packed, *before, *after;
    struct chart *copy;

    add(chart, 5000, STATE_ADVANCING, STATE_ADVANCING, 1234567);
    add(chart, 50, STATE_WAITING, STATE_STOPPED, 0.5F);
    packed = chart_pack(chart);
    copy = chart_unpack(packed);
    assert_non_null(copy);
    before = chart_json(chart);
    after = chart_json(copy);
    assert_true(json_equal(before, after));
    assert_int_equal(copy->ticks, 5050);
    json_decref(packed);
    chart_abridge(chart);
    packed = chart_pack(chart);
    assert_in_range(json_dumpb(packed, NULL, 0, JSON_COMPACT), 1, 2048);
    json_decref(packed);
    json_decref(before);
    json_decref(after);
    chart_destroy(copy);
    chart_destroy(chart);
}

static void damage_is_left_out_and_counted(void **state UNUSED)
{
    static const char *const texts[] = {
        "w2t 1 - - -;",   "a",         "a 1 2 3;",     "a9999999999 1 - - -;",
        "aaaaa - - - -;", " 1 1 1 1;", "a nan - - -;", "a -1 - - -;",
    };

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        json_t *stored =
            json_pack("{s[{ss si si si si s[iis] s[iis]}]}", "charts", "world",
                      "w", "size", 4, "start_ms", 0, "ticks", 1, "measure", 0,
                      "whole", 1, 0, texts[i], "recent", 1, 0, "");
        json_t *activity = chart_stored_activity(NULL, stored);

        assert_int_equal(field_count(activity, "omitted_worlds"), i > 0);
        json_decref(activity);
        json_decref(stored);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_part_the_ranks),
        cmocka_unit_test(a_long_job_is_bounded_and_its_end_legible),
        cmocka_unit_test(a_gap_is_silent_and_the_unmeasured_absent),
        cmocka_unit_test(the_short_form_holds_all_and_is_small),
        cmocka_unit_test(damage_is_left_out_and_counted),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
