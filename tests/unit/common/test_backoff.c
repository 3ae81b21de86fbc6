#include "common/wire/backoff.h"

#include "tests/unit/unit.h"

static void expect_limit(struct backoff *backoff, long limit_ms)
{
    struct timeval wait = backoff_next(backoff);

    assert_in_range(wait.tv_sec * 1000 + wait.tv_usec / 1000, limit_ms / 2,
                    limit_ms);
}

static void waits_double_until_a_connection_lasts(UNUSED void **state)
{
    struct backoff backoff = {0};

    for (long limit_ms = 250; limit_ms < 10000; limit_ms *= 2)
        expect_limit(&backoff, limit_ms);
    expect_limit(&backoff, 10000);
    backoff_note_connection(&backoff, 9999);
    expect_limit(&backoff, 10000);
    backoff_note_connection(&backoff, 10000);
    expect_limit(&backoff, 250);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits_double_until_a_connection_lasts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
