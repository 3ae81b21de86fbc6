#include "agent/watch/novelty.h"
#include "tests/unit/unit.h"

enum {
    PAGE = 4096,
    HEAP = 0x10000000,
    GAP = 0x20000000,
    STACK = 0x30000000,
    END = 0x40000000,
    BURST = 150,
};

static const uint64_t bounds[] = {HEAP, GAP, STACK, END};
static const struct regions regions = {bounds, COUNT_OF(bounds)};

/* The first moving samples point at a new page from start on. */
static void burst(struct novelty *novelty, uint64_t start, int moving)
{
    static uint64_t page;

    for (int i = 0; i < BURST; i++) {
        struct registers registers = {.known = UINT32_MAX};

        registers.value[arch.sp] = STACK;
        registers.value[0] = BURST - i <= moving ? start + ++page * PAGE : HEAP;
        novelty_add_sample(novelty, &regions, &registers);
    }
    novelty_end_burst(novelty, false);
}

static bool works(uint64_t start, int moving)
{
    struct novelty *novelty = novelty_create();
    bool result;

    while (!novelty_is_known(novelty))
        burst(novelty, start, moving);
    result = novelty_shows_work(novelty);
    novelty_destroy(novelty);
    return result;
}

static void only_new_data_pages_are_work(UNUSED void **state)
{
    assert_true(works(HEAP, BURST));
    assert_true(works(HEAP, 2));
    assert_false(works(HEAP, 1));
    assert_false(works(HEAP, 0));
    assert_false(works(GAP, BURST));
    assert_false(works(STACK, BURST));
}

static void work_fades_once_the_call_only_spins(UNUSED void **state)
{
    struct novelty *novelty = novelty_create();

    for (int i = 0; i < 20; i++)
        burst(novelty, HEAP, BURST);
    burst(novelty, HEAP, 0);
    assert_true(novelty_shows_work(novelty));
    burst(novelty, HEAP, 0);
    burst(novelty, HEAP, 0);
    assert_false(novelty_shows_work(novelty));
    novelty_destroy(novelty);
}

static void a_few_rare_pages_are_no_work(UNUSED void **state)
{
    static const int novel[] = {0, 2, 1, 3, 4, 0, 0, 1};
    struct novelty *novelty = novelty_create();

    for (size_t i = 0; i < COUNT_OF(novel); i++) {
        burst(novelty, HEAP, novel[i]);
        assert_false(novelty_shows_work(novelty));
    }
    assert_true(novelty_is_known(novelty));
    novelty_destroy(novelty);
}

static void a_trickle_of_samples_does_not_rule_out_work(UNUSED void **state)
{
    struct novelty *novelty = novelty_create();

    for (uint64_t i = 0; !novelty_is_known(novelty); i++) {
        struct registers registers = {.known = UINT32_MAX};

        registers.value[arch.sp] = STACK;
        registers.value[0] = HEAP + i / 2 * PAGE;
        novelty_add_sample(novelty, &regions, &registers);
        novelty_end_burst(novelty, false);
    }
    assert_true(novelty_shows_work(novelty));
    novelty_destroy(novelty);
}

/* Most samples spin, and a register of theirs goes from start in steps. Every
 * copying-th is at other code, where the same register is a pointer. */
static bool counts_as_work(uint64_t start, uint64_t step, uint64_t period,
                           int copying)
{
    struct novelty *novelty = novelty_create();
    bool result;

    for (int i = 1; i <= 10 * BURST; i++) {
        struct registers registers = {.known = UINT32_MAX, .pc = PAGE};

        registers.value[arch.sp] = STACK;
        registers.value[0] = start + i * step % period;
        if (copying && i % copying == 0) {
            registers.pc = 2 * PAGE;
            registers.value[0] = GAP - (uint64_t)i * PAGE;
        }
        novelty_add_sample(novelty, &regions, &registers);
        if (i % BURST == 0)
            novelty_end_burst(novelty, false);
    }
    result = novelty_shows_work(novelty);
    novelty_destroy(novelty);
    return result;
}

static void counters_and_timers_are_no_pointers(UNUSED void **state)
{
    assert_true(counts_as_work(HEAP, PAGE + 8, HEAP, 0));
    assert_false(counts_as_work(HEAP, PAGE + 7, HEAP, 0));
    assert_false(counts_as_work(0, 32 * 1000003, GAP, 0));
    assert_true(counts_as_work(HEAP, PAGE + 7, HEAP, 10));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_new_data_pages_are_work),
        cmocka_unit_test(counters_and_timers_are_no_pointers),
        cmocka_unit_test(a_trickle_of_samples_does_not_rule_out_work),
        cmocka_unit_test(a_few_rare_pages_are_no_work),
        cmocka_unit_test(work_fades_once_the_call_only_spins),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
