#include "agent/watch/stillness.h"
#include "tests/unit/unit.h"

#define MAX_GAP_MS 5000

static Pb__Report look(struct stillness *still, int64_t now_ms, bool blocked)
{
    Pb__Report report = PB__REPORT__INIT;

    stillness_observe(still, now_ms, MAX_GAP_MS);
    stillness_note_look(still, blocked, !blocked);
    stillness_report(still, &report);
    return report;
}

static void a_break_restarts_the_blocked_clock_alone(UNUSED void **state)
{
    struct stillness still = stillness_start(1000);
    Pb__Report before;
    Pb__Report after;

    look(&still, 2000, true);
    before = look(&still, 4000, true);
    assert_int_equal(before.blocked_ms, 2000);
    assert_false(look(&still, 5000, false).has_blocked_ms);
    after = look(&still, 6000, true);
    assert_int_equal(after.blocked_ms, 0);
    assert_int_not_equal(after.watch, before.watch);
    assert_int_equal(after.still_ms, 5000);
    assert_int_equal(after.idle_ms, 1000);
}

static void time_that_was_not_observed_does_not_count(UNUSED void **state)
{
    struct stillness still = stillness_start(1000);
    Pb__Report report;

    look(&still, 2000, true);
    report = look(&still, 2001 + MAX_GAP_MS, true);
    assert_int_equal(report.still_ms, 1000);
    assert_int_equal(report.blocked_ms, 0);
    assert_int_equal(report.progress, 0);
}

static void
a_blockage_reaches_back_no_further_than_progress(UNUSED void **state)
{
    struct stillness still = stillness_start(1000);

    look(&still, 2000, false);
    stillness_backdate(&still, 1500);
    assert_int_equal(look(&still, 3000, true).blocked_ms, 0);
    stillness_backdate(&still, INT64_MAX);
    stillness_backdate(&still, 2600);
    assert_int_equal(look(&still, 3000, true).blocked_ms, 400);
    stillness_backdate(&still, 0);
    assert_int_equal(look(&still, 3000, true).blocked_ms, 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_break_restarts_the_blocked_clock_alone),
        cmocka_unit_test(a_blockage_reaches_back_no_further_than_progress),
        cmocka_unit_test(time_that_was_not_observed_does_not_count),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
