#include "tests/unit/unit.h"

#include "cli/run/policy.h"

static void only_hangs_are_killed(UNUSED void **state)
{
    static const struct {
        const char *option, *kind, *certainty;
        bool kills;
    } cases[] = {
        {"report", "deadlock", "confirmed", false},
        {"kill", "deadlock", "confirmed", true},
        {"kill", "rank_stuck", "suspected", false},
        {"kill-suspected", "rank_stuck", "suspected", true},
        {"KILL-SUSPECTED", "collective_stall", "confirmed", true},
        {"kill-suspected", "crash", "confirmed", false},
        {"kill-suspected", "straggler", "suspected", false},
        {"kill", "checkpoint_incomplete", "confirmed", false},
        {"kill-suspected", "deadlock", "", false},
    };
    enum on_hang policy;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *incident = json_pack("{ss ss}", "kind", cases[i].kind,
                                     "certainty", cases[i].certainty);

        assert_true(policy_parse(cases[i].option, &policy));
        assert_int_equal(policy_kills(policy, incident), cases[i].kills);
        json_decref(incident);
    }
    assert_false(policy_parse("kil", &policy));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_hangs_are_killed)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
