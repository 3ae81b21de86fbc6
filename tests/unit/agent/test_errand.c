#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/proc/errand.h"
#include "tests/unit/unit.h"

static sem_t released;
static sem_t discarded;

static void block(UNUSED void *task)
{
    sem_wait(&released);
}

static void count(void *task)
{
    ++*(int *)task;
}

static void discard(UNUSED void *task)
{
    sem_post(&discarded);
}

static void stuck_errands_are_bounded_and_come_back(UNUSED void **state)
{
    int runs = 0;

    assert_int_equal(errand_run(count, discard, &runs, 60000), 0);
    for (int i = 0; i < ERRAND_MAX_STUCK; i++)
        assert_int_equal(errand_run(block, discard, NULL, 1), -1);
    assert_int_equal(sem_trywait(&discarded), -1);

    assert_int_equal(errand_run(count, discard, &runs, 60000), -1);
    assert_int_equal(sem_trywait(&discarded), 0);
    assert_int_equal(runs, 1);

    for (int i = 0; i < ERRAND_MAX_STUCK; i++) {
        sem_post(&released);
        sem_wait(&discarded);
    }
    while (errand_run(count, discard, &runs, 60000) < 0)
        continue;
    assert_int_equal(runs, 2);
}

static void note_thread(void *task)
{
    *(long *)task = syscall(SYS_gettid);
}

static void a_routine_thread_is_kept_unless_it_is_stuck(UNUSED void **state)
{
    long tids[3];

    for (int i = 0; i < 2; i++)
        assert_int_equal(
            errand_run_routine(note_thread, discard, &tids[i], 60000), 0);
    assert_int_equal(tids[0], tids[1]);
    assert_int_equal(errand_run_routine(block, discard, NULL, 1), -1);
    assert_int_equal(errand_run_routine(note_thread, discard, &tids[2], 60000),
                     0);
    assert_int_not_equal(tids[2], tids[0]);
    sem_post(&released);
    sem_wait(&discarded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stuck_errands_are_bounded_and_come_back),
        cmocka_unit_test(a_routine_thread_is_kept_unless_it_is_stuck),
    };

    alarm(60);
    sem_init(&released, 0, 0);
    sem_init(&discarded, 0, 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
