/* Which thread ended a process, when the kernel may have dropped records. */
#include <signal.h>
#include <sys/wait.h>

#include "agent/death/life.h"
#include "tests/unit/unit.h"

#define MS_NS INT64_C(1000000)

enum {
    MAIN = 100,
    HELPER
};

static int set_up(void **state)
{
    *state = life_create(MAIN, 1, 1);
    return 0;
}

static int tear_down(void **state)
{
    life_destroy(*state);
    return 0;
}

static void part(struct life *life, pid_t tid, int code, int64_t at_ms)
{
    life_note_parting(
        life,
        &(struct snapshot){.at_ns = at_ms * MS_NS, .tid = tid, .code = code});
}

static void take_along(struct life *life, pid_t tid, int64_t at_ms)
{
    life_note_last(life, &(struct snapshot){.at_ns = at_ms * MS_NS,
                                            .tid = tid,
                                            .signal = SIGKILL});
}

/* Returns the thread that is held to have ended it, or 0. */
static pid_t settle(struct life *life, int code, int64_t exited_ms)
{
    life_end_thread(life, MAIN, LIFE_NO_STATUS, exited_ms * MS_NS);
    life_settle_parting(life, W_EXITCODE(code, 0));
    return life->last.at_ns && !life->last.signal ? life->last.tid : 0;
}

static void the_main_thread_exits(void **state)
{
    part(*state, HELPER, 0, 10);
    part(*state, MAIN, 0, 20);
    assert_int_equal(settle(*state, 0, 21), MAIN);
}

static void another_takes_the_main_thread_along(void **state)
{
    part(*state, HELPER, 0, 20);
    take_along(*state, MAIN, 21);
    assert_int_equal(settle(*state, 0, 22), HELPER);
}

static void another_outlives_the_main_thread(void **state)
{
    part(*state, MAIN, 0, 10);
    part(*state, HELPER, 0, 5000);
    assert_int_equal(settle(*state, 0, 11), HELPER);
}

static void a_thread_that_just_finishes_hides_no_error(void **state)
{
    part(*state, MAIN, -1, 20);
    part(*state, HELPER, 0, 21);
    assert_int_equal(settle(*state, 255, 22), MAIN);
}

/* Else the rank would seem to have left before MPI_Finalize had ended it. */
static void mpis_thread_does_not_stand_in_for_a_lost_exit(void **state)
{
    part(*state, HELPER, 0, 10);
    assert_int_equal(settle(*state, 0, 20), 0);
}

/* Else the rank would seem to have been the first to fail. */
static void an_early_thread_does_not_stand_in_for_a_lost_error(void **state)
{
    part(*state, HELPER, 0, 10);
    take_along(*state, MAIN, 20);
    assert_int_equal(settle(*state, 3, 21), 0);
}

static void an_early_thread_took_no_other_along(void **state)
{
    part(*state, HELPER, 0, 10);
    take_along(*state, MAIN, 5000);
    assert_int_equal(settle(*state, 0, 5001), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_main_thread_exits),
        TEST(another_takes_the_main_thread_along),
        TEST(another_outlives_the_main_thread),
        TEST(a_thread_that_just_finishes_hides_no_error),
        TEST(mpis_thread_does_not_stand_in_for_a_lost_exit),
        TEST(an_early_thread_does_not_stand_in_for_a_lost_error),
        TEST(an_early_thread_took_no_other_along),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
