#include "agent/discover/rations.h"
#include "tests/unit/unit.h"

static void each_user_has_a_ration(UNUSED void **state)
{
    struct rations rations = {0};

    for (int i = 0; i < RATIONS_EXAMINATIONS; i++) {
        assert_true(rations_allow(&rations, 1, 0));
        assert_int_equal(rations_spend(&rations, 1),
                         i == RATIONS_EXAMINATIONS - 1);
    }
    assert_false(rations_allow(&rations, 1, RATIONS_PERIOD_MS - 1));
    assert_true(rations_allow(&rations, 2, RATIONS_PERIOD_MS - 1));
    assert_true(rations_allow(&rations, 1, RATIONS_PERIOD_MS));
    rations_clear(&rations);
}

static void stuck_reads_pause_their_user_ever_longer(UNUSED void **state)
{
    struct rations rations = {0};

    rations_note_stuck(&rations, 1, 0);
    rations_note_stuck(&rations, 1, 1000);
    assert_false(rations_allow(&rations, 1, 2999));
    assert_true(rations_allow(&rations, 2, 2999));
    assert_true(rations_allow(&rations, 1, 3000));
    rations_note_stuck(&rations, 1, 3600000);
    assert_true(rations_allow(&rations, 1, 3601000));
    rations_clear(&rations);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_user_has_a_ration),
        cmocka_unit_test(stuck_reads_pause_their_user_ever_longer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
