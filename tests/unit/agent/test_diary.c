/* What jobpulse.h writes, as the agent reads and tells it. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "agent/proc/memfd.h"
#include "agent/steps/tale.h"
#include "common/base/hash.h"
#include "common/procfs.h"
#include "tests/unit/unit.h"

static struct diary diary;
static struct arena *arena;

static struct diary_news look(int64_t passed_ms)
{
    int dir = procfs_open(getpid());
    int fd = memfd_open(dir, JOBPULSE_PAGE_NAME_, O_RDONLY);
    struct jobpulse_page_ page;

    assert_int_equal(pread(fd, &page, sizeof(page), 0), sizeof(page));
    close(fd);
    close(dir);
    return diary_take(&diary, &page, sizeof(page), passed_ms);
}

static const Pb__Phase *phase_after(int64_t passed_ms)
{
    look(passed_ms);
    return tale_tell(&(struct teller){0, false, &diary}, 1, arena)->phase;
}

static void *churn(UNUSED void *nothing)
{
    for (int i = 0; i < 200; i++) {
        jobpulse_phase_begin("churn", 0);
        jobpulse_step(i);
        jobpulse_phase_end();
    }
    return NULL;
}

static void threads_leave_no_phase_open(UNUSED void **state)
{
    pthread_t threads[4];

    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_null(phase_after(0));
    assert_int_equal(diary.step, 199);
}

static void only_another_number_is_a_step(UNUSED void **state)
{
    jobpulse_step(5);
    diary = (struct diary){0};
    assert_false(look(0).stepped);
    jobpulse_step(5);
    assert_false(look(0).stepped);
    jobpulse_step(4);
    jobpulse_step(5);
    assert_true(look(0).stepped);
    jobpulse_steps_done();
    assert_false(look(0).stepped);
    assert_true(diary.done);
    jobpulse_step(5);
    assert_true(look(0).stepped);
    assert_false(diary.done);
}

static void an_outer_phase_shelters_an_overrun_one(UNUSED void **state)
{
    errno = EDOM;
    jobpulse_phase_begin("outer", 10);
    jobpulse_phase_begin("inner", 1);
    assert_int_equal(errno, EDOM);
    assert_string_equal(phase_after(0)->name, "inner");
    assert_string_equal(phase_after(1000)->name, "inner");
    assert_string_equal(phase_after(1)->name, "outer");
    jobpulse_phase_end();
    assert_int_equal(phase_after(9000)->elapsed_ms, 10001);
    jobpulse_phase_end();
    jobpulse_phase_end();
    assert_null(phase_after(0));
}

static void *begin_elsewhere(UNUSED void *nothing)
{
    jobpulse_phase_begin("theirs", 0);
    return NULL;
}

static void a_thread_ends_its_own_phase_first(UNUSED void **state)
{
    pthread_t thread;

    jobpulse_phase_begin("ours", 0);
    assert_int_equal(pthread_create(&thread, NULL, begin_elsewhere, NULL), 0);
    pthread_join(thread, NULL);
    jobpulse_phase_end();
    assert_string_equal(phase_after(0)->name, "theirs");
    jobpulse_phase_end();
    assert_null(phase_after(0));
}

static void deep_phases_stay_paired(UNUSED void **state)
{
    jobpulse_phase_begin("first", 0);
    for (int i = 0; i < 3 * JOBPULSE_PHASES_; i++)
        jobpulse_phase_begin(NULL, 0);
    for (int i = 0; i < 3 * JOBPULSE_PHASES_; i++)
        jobpulse_phase_end();
    assert_string_equal(phase_after(0)->name, "first");
    jobpulse_phase_end();
}

static void odd_lengths_set_no_limit(UNUSED void **state)
{
    const double lengths[] = {0, -1, NAN, INFINITY, 1e300};

    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        jobpulse_phase_begin("odd", lengths[i]);
        assert_int_equal(phase_after(0)->limit_ms, 0);
        jobpulse_phase_end();
    }
}

static void noise_gives_safe_names(UNUSED void **state)
{
    struct jobpulse_page_ page;
    uint64_t noise = HASH_START;

    for (int round = 0; round < 200; round++) {
        for (size_t i = 0; i < sizeof(page); i++) {
            noise = hash_number(noise, i);
            ((uint8_t *)&page)[i] = noise >> 32;
        }
        page.magic = JOBPULSE_MAGIC_;
        page.version = JOBPULSE_VERSION_;
        diary_take(&diary, &page, sizeof(page), 1000);
        for (size_t i = 0; i < JOBPULSE_PHASES_; i++) {
            const struct diary_phase *phase = &diary.phases[i];

            assert_non_null(memchr(phase->name, 0, sizeof(phase->name)));
            assert_null(strpbrk(phase->name, "\033\n\r\xff"));
            assert_true(phase->limit_ms >= 0);
        }
    }
    diary_take(&diary, &page, sizeof(page) - 1, 0);
    assert_false(diary.read);
    page.version++;
    diary_take(&diary, &page, sizeof(page), 0);
    assert_false(diary.read);
}

static void gone_ranks_neither_step_nor_shelter(UNUSED void **state)
{
    struct diary gone = {.changes = 1, .step = 9, .phases = {{1, 0, 5, "a"}}};
    struct diary late = {.phases = {{1, 10, 50, "b"}}};
    struct teller tellers[] = {
        {0, true, &gone}, {1, false, &late}, {2, false, &late}};
    const Pb__Steps *steps = tale_tell(tellers, 3, arena);

    assert_int_equal(steps->step, 9);
    assert_false(steps->stepping);
    assert_string_equal(steps->phase->name, "b");
    assert_string_equal(steps->phase->ranks, "1-2");
    assert_true(tale_tell(tellers, 1, arena)->phase->abandoned);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_leave_no_phase_open),
        cmocka_unit_test(only_another_number_is_a_step),
        cmocka_unit_test(an_outer_phase_shelters_an_overrun_one),
        cmocka_unit_test(a_thread_ends_its_own_phase_first),
        cmocka_unit_test(deep_phases_stay_paired),
        cmocka_unit_test(odd_lengths_set_no_limit),
        cmocka_unit_test(noise_gives_safe_names),
        cmocka_unit_test(gone_ranks_neither_step_nor_shelter),
    };
    int failed;

    arena = arena_create();
    failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(arena);
    return failed;
}
