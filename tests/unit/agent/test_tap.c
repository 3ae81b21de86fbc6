#include "agent/calls/pulse.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "common/procfs.h"
#include "tests/unit/agent/boards.h"
#include "tests/unit/unit.h"

#define SECOND_NS UINT64_C(1000000000)

struct bench {
    int dir;
    int fd;
    struct board *board; /* shared with fd */
    struct board *copy;
    struct tap tap;
    struct pulse pulse;
    int64_t now_ms;
};

static int set_up(void **state)
{
    struct bench *bench = *state = xcalloc(1, sizeof(*bench));

    bench->dir = procfs_open(getpid());
    bench->fd = memfd_create(BOARD_NAME, 0);
    assert_int_equal(ftruncate(bench->fd, sizeof(struct board)), 0);
    bench->board = mmap(NULL, sizeof(struct board), PROT_READ | PROT_WRITE,
                        MAP_SHARED, bench->fd, 0);
    bench->copy = snapshot_create();
    fill_board(bench->board, 1, 4);
    tap_search(&bench->tap, bench->dir, 1);
    return !bench->tap.found;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    pulse_clear(&bench->pulse);
    tap_close(&bench->tap);
    munmap(bench->board, sizeof(struct board));
    close(bench->fd);
    close(bench->dir);
    free(bench->copy);
    free(bench);
    return 0;
}

/* Returns whether there was progress. */
static bool pass(struct bench *bench, int64_t span_ms)
{
    struct glimpse glimpses[BOARD_THREADS];
    int count = tap_glimpse(&bench->tap, glimpses);

    assert_true(count >= 0);
    bench->now_ms += span_ms;
    return pulse_update(&bench->pulse, glimpses, (size_t)count,
                        &(struct pulse_times){bench->now_ms, 1000, 10000});
}

static int64_t waited_ms(const struct bench *bench)
{
    return beat_waited_ms(pulse_find(&bench->pulse, TID));
}

static void totals_include_the_call_under_way(void **state)
{
    struct bench *bench = *state;
    struct board_thread *thread = &bench->board->threads[0];
    struct tap_totals totals;
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    thread->completed = 9;
    thread->inside_ns = 100;
    thread->entered_ns = (now.tv_sec - 2) * SECOND_NS;
    bench->board->communicators[WORLD].entered = 3;
    assert_true(tap_totals(&bench->tap, &totals));
    assert_int_equal(totals.completed, 9);
    assert_int_equal(totals.collectives, 3);
    assert_int_equal(totals.inside_ns, 100);
    enter(bench->board, message(RECV, 0));
    assert_true(tap_totals(&bench->tap, &totals));
    assert_int_equal(totals.inside, 1);
    assert_true(totals.inside_ns > 2 * SECOND_NS);
}

static void assert_unreadable(struct bench *bench)
{
    struct glimpse glimpses[BOARD_THREADS];
    struct tap_totals totals;
    uint64_t torn;

    assert_int_equal(tap_glimpse(&bench->tap, glimpses), -1);
    assert_false(tap_totals(&bench->tap, &totals));
    assert_false(tap_read(&bench->tap, bench->copy, &torn));
}

static void another_version_or_a_short_file_is_no_board(void **state)
{
    struct bench *bench = *state;
    uint64_t torn;

    assert_true(tap_read(&bench->tap, bench->copy, &torn));
    assert_int_equal(torn, 0);
    bench->board->version++;
    assert_unreadable(bench);
    bench->board->version--;
    assert_int_equal(ftruncate(bench->fd, 4096), 0);
    assert_unreadable(bench);
}

static void a_long_search_slows_down(void **state)
{
    struct bench *bench = *state;

    tap_close(&bench->tap);
    close(bench->fd);
    tap_search(&bench->tap, bench->dir, 1000);
    tap_search(&bench->tap, bench->dir, 41000);
    bench->fd = memfd_create(BOARD_NAME, 0);
    tap_search(&bench->tap, bench->dir, 45000);
    assert_false(bench->tap.found);
    tap_search(&bench->tap, bench->dir, 46000);
    assert_true(bench->tap.found);
}

static void a_call_is_held_for_the_time_observed(void **state)
{
    struct bench *bench = *state;

    bench->board->threads[0].completed = 5;
    assert_false(pass(bench, 1000));
    enter(bench->board, message(RECV, 0));
    assert_true(pass(bench, 1000));
    assert_false(pass(bench, 1000));
    assert_false(pass(bench, 60000));
    assert_int_equal(waited_ms(bench), 1000);
    bench->board->threads[0].completed++;
    assert_true(pass(bench, 1000));
    assert_int_equal(waited_ms(bench), 0);
}

static void poll_every(struct bench *bench, int seconds, int times)
{
    for (int i = 0; i < seconds * times; i++) {
        if (i % seconds == 0)
            miss(bench->board, message(IPROBE, 0));
        assert_false(pass(bench, 1000));
    }
}

static void empty_polls_are_a_wait_while_they_go_on(void **state)
{
    struct bench *bench = *state;

    pass(bench, 1000);
    poll_every(bench, 2, 1);
    assert_int_equal(waited_ms(bench), -1);
    poll_every(bench, 1, 3);
    assert_int_equal(waited_ms(bench), 4000);
    poll_every(bench, 5, 1);
    assert_int_equal(waited_ms(bench), -1);
}

static void a_loop_may_nap_for_several_intervals(void **state)
{
    struct bench *bench = *state;

    pass(bench, 1000);
    poll_every(bench, 8, 4);
    assert_int_equal(waited_ms(bench), 23000);
}

static void only_time_inside_polls_is_spinning(void **state)
{
    struct bench *bench = *state;

    pass(bench, 1000);
    poll_every(bench, 1, 2);
    assert_false(pulse_find(&bench->pulse, TID)->spins);
    bench->board->threads[0].inside_ns += SECOND_NS / 2;
    poll_every(bench, 1, 1);
    assert_true(pulse_find(&bench->pulse, TID)->spins);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(totals_include_the_call_under_way),
        TEST(another_version_or_a_short_file_is_no_board),
        TEST(a_long_search_slows_down),
        TEST(a_call_is_held_for_the_time_observed),
        TEST(empty_polls_are_a_wait_while_they_go_on),
        TEST(a_loop_may_nap_for_several_intervals),
        TEST(only_time_inside_polls_is_spinning),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
