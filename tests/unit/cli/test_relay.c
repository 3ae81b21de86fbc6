#include "tests/unit/unit.h"

#include "cli/run/process/relay.h"

#define TERMINAL 0
#define SHELL 100
#define OTHER 200

static size_t select_one(struct relay *relay, int number, pid_t sender)
{
    return relay_select(relay, &(struct signal_event){number, sender}, 1);
}

static void a_group_signal_is_dropped_once(UNUSED void **state)
{
    struct relay relay = {0};

    relay_witness(&relay, (struct signal_event){SIGINT, TERMINAL});
    assert_int_equal(select_one(&relay, SIGTERM, TERMINAL), 1);
    assert_int_equal(select_one(&relay, SIGINT, TERMINAL), 0);
    assert_int_equal(select_one(&relay, SIGINT, TERMINAL), 1);
}

static void another_senders_signal_hides_nothing(UNUSED void **state)
{
    struct relay relay = {0};

    relay_witness(&relay, (struct signal_event){SIGUSR1, OTHER});
    assert_int_equal(select_one(&relay, SIGUSR1, SHELL), 1);
}

static void child_then_group_counts_as_group(UNUSED void **state)
{
    struct signal_event events[] = {
        {SIGUSR2, SHELL}, {SIGTERM, SHELL}, {SIGTERM, SHELL}, {SIGHUP, SHELL}};
    struct relay relay = {0};

    relay_witness(&relay, events[1]);
    assert_int_equal(relay_select(&relay, events, COUNT_OF(events)), 2);
    assert_int_equal(events[0].number, SIGUSR2);
    assert_int_equal(events[1].number, SIGHUP);
}

static void a_stop_of_ours_is_always_undone(UNUSED void **state)
{
    struct signal_event resume = {SIGCONT, SHELL};
    struct relay relay = {0};

    relay_witness(&relay, resume);
    assert_int_equal(select_one(&relay, SIGTSTP, SHELL), 1);
    assert_int_equal(select_one(&relay, SIGCONT, SHELL), 1);
    relay_witness(&relay, resume);
    assert_int_equal(select_one(&relay, SIGCONT, SHELL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_group_signal_is_dropped_once),
        cmocka_unit_test(another_senders_signal_hides_nothing),
        cmocka_unit_test(child_then_group_counts_as_group),
        cmocka_unit_test(a_stop_of_ours_is_always_undone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
