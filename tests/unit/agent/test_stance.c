#include <string.h>

#include "agent/watch/stance.h"
#include "tests/unit/unit.h"

#define NOW_MS 1000

/* Each letter is a thread, the main one first: Waiting, w without a tripwire,
 * Computing, Sleeping, Parked, r parked but it ran, Locked, Idle, Unseen. */
static struct stance stance_with(const char *letters, char process_state,
                                 bool child_works, size_t *telling)
{
    static const char order[] = "UIPSC??W";
    struct thread threads[4] = {0};
    struct sight sights[4] = {0};
    struct rank rank = {.threads = threads, .thread_count = strlen(letters)};
    struct stance stance;

    rank.process.pid = 1;
    rank.process.stat.state = process_state;
    rank.now.examined = true;
    rank.now.child_work_ms = child_works ? NOW_MS : 0;
    for (size_t i = 0; letters[i]; i++) {
        int letter = letters[i] == 'w'          ? 'W'
                     : strchr("rL", letters[i]) ? 'P'
                                                : letters[i];

        sights[i].activity = (enum activity)(strchr(order, letter) - order);
        sights[i].class.locks = letters[i] == 'L';
        sights[i].blocking = letter == 'P' ? BLOCKING_PARKED : BLOCKING_NONE;
        threads[i].is_main = i == 0;
        threads[i].now.sight = &sights[i];
        threads[i].now.seen_ms = NOW_MS;
        threads[i].now.ran = letters[i] == 'r';
        threads[i].now.wire.address = letters[i] == 'W';
    }
    stance = stance_of(&rank, NOW_MS);
    *telling = stance.thread - threads;
    stance.thread = NULL;
    return stance;
}

static void threads_and_children_make_the_stance(UNUSED void **state)
{
    static const struct {
        const char *threads;
        char process_state;
        bool child_works;
        Pb__State state;
        unsigned telling;
        bool blocked;
    } cases[] = {
        {"WIP", 'R', false, PB__STATE__WAITING, 0, true},
        {"w", 'R', false, PB__STATE__WAITING, 0, false},
        {"WC", 'R', false, PB__STATE__WAITING, 0, false},
        {"WS", 'R', false, PB__STATE__WAITING, 0, false},
        {"WU", 'R', false, PB__STATE__WAITING, 0, false},
        {"Wr", 'R', false, PB__STATE__WAITING, 0, false},
        {"W", 'R', true, PB__STATE__WAITING, 0, false},
        {"PW", 'S', false, PB__STATE__WAITING, 1, true},
        {"IC", 'R', false, PB__STATE__COMPUTING, 1, false},
        {"SW", 'S', false, PB__STATE__SLEEPING, 0, false},
        {"PIL", 'S', false, PB__STATE__SLEEPING, 2, false},
        {"S", 'S', true, PB__STATE__COMPUTING, 0, false},
        {"UW", 'R', false, PB__STATE__UNSEEN, 0, false},
        {"C", 'T', false, PB__STATE__STOPPED, 0, true},
        {"r", 'T', false, PB__STATE__STOPPED, 0, false},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t telling;
        struct stance stance =
            stance_with(cases[i].threads, cases[i].process_state,
                        cases[i].child_works, &telling);

        print_message("%s\n", cases[i].threads);
        assert_int_equal(stance.state, cases[i].state);
        assert_int_equal(telling, cases[i].telling);
        assert_int_equal(stance.blocked, cases[i].blocked);
    }
}

static void a_cut_stack_is_never_outside_mpi(UNUSED void **state)
{
    struct stack_class class = {.place = PLACE_APPLICATION};

    assert_int_equal(sight_activity(&class, false, BLOCKING_NONE),
                     ACTIVITY_UNSEEN);
    assert_int_equal(sight_activity(&class, true, BLOCKING_NONE),
                     ACTIVITY_COMPUTING);
}

static void unknown_code_in_a_call_waits_only_for_a_thread(UNUSED void **state)
{
    struct stack_class class = {.place = PLACE_FOREIGN, .call = "MPI_Reduce"};

    assert_int_equal(sight_activity(&class, true, BLOCKING_NONE),
                     ACTIVITY_COMPUTING);
    assert_int_equal(sight_activity(&class, true, BLOCKING_ASLEEP),
                     ACTIVITY_SLEEPING);
    assert_int_equal(sight_activity(&class, true, BLOCKING_PARKED),
                     ACTIVITY_WAITING);
    class.spins = true;
    assert_int_equal(sight_activity(&class, true, BLOCKING_NONE),
                     ACTIVITY_WAITING);
}

static void passing_through_a_mutex_is_no_wait(UNUSED void **state)
{
    struct stack_class class = {.place = PLACE_CALL, .locks = true};

    assert_false(sight_waits_for_lock(&class, BLOCKING_NONE));
    assert_true(sight_waits_for_lock(&class, BLOCKING_PARKED));
    class.spins = true;
    assert_true(sight_waits_for_lock(&class, BLOCKING_NONE));
}

static void a_thread_without_samples_is_starved(UNUSED void **state)
{
    struct sight sight = {.activity = ACTIVITY_WAITING};
    struct thread thread = {.now = {.sight = &sight, .verified = true}};

    sight.blocking = BLOCKING_NONE;
    assert_true(thread_is_starved(&thread));
    sight.blocking = BLOCKING_PARKED;
    assert_false(thread_is_starved(&thread));
    thread.now.missed = true;
    assert_true(thread_is_starved(&thread));
}

static void a_stop_counts_from_when_it_was_seen(UNUSED void **state)
{
    struct rank rank = {.process = {.pid = 1, .stat.state = 'T'}};

    assert_int_equal(stance_of(&rank, NOW_MS).watched_ms, INT64_MAX);
    rank.stopped_ms = NOW_MS / 2;
    assert_int_equal(stance_of(&rank, NOW_MS).watched_ms, NOW_MS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_and_children_make_the_stance),
        cmocka_unit_test(a_stop_counts_from_when_it_was_seen),
        cmocka_unit_test(passing_through_a_mutex_is_no_wait),
        cmocka_unit_test(a_thread_without_samples_is_starved),
        cmocka_unit_test(a_cut_stack_is_never_outside_mpi),
        cmocka_unit_test(unknown_code_in_a_call_waits_only_for_a_thread),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
