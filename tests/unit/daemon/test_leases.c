/* When a job is over, on a virtual clock. */
#include <stdlib.h>

#include "daemon/service/leases.h"
#include "tests/unit/unit.h"

struct bench {
    struct leases *leases;
    struct job *job; /* only its address matters */
    int64_t now_ms;
    int64_t connected_ms; /* of every node */
    int ends;
    Pb__JobEnd end;
};

static int64_t connected_ms(void *owner, UNUSED const char *node)
{
    return ((struct bench *)owner)->connected_ms;
}

static void on_over(void *owner, struct job *job, const Pb__JobEnd *end)
{
    struct bench *bench = owner;

    assert_ptr_equal(job, bench->job);
    bench->ends++;
    bench->end = *end;
}

/* A job on the nodes n1 and n2. */
static int set_up(void **state)
{
    struct bench *bench = *state = xcalloc(1, sizeof(*bench));

    bench->leases =
        leases_create(&(struct leases_owner){connected_ms, on_over, bench});
    bench->job = (struct job *)bench;
    bench->now_ms = 1000000;
    leases_renew(bench->leases, bench->job, "n1", bench->now_ms);
    leases_renew(bench->leases, bench->job, "n2", bench->now_ms);
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    leases_destroy(bench->leases);
    free(bench);
    return 0;
}

static void leave(struct bench *bench, const char *node, Pb__JobEnd end)
{
    leases_release(bench->leases, bench->job, node, &end, bench->now_ms);
}

static void assert_lasts(struct bench *bench, int64_t length_ms)
{
    leases_tick(bench->leases, bench->now_ms += length_ms);
    assert_int_equal(bench->ends, 0);
    assert_true(leases_has(bench->leases, bench->job));
}

static void assert_ends_after(struct bench *bench, int64_t length_ms)
{
    assert_lasts(bench, length_ms - 1);
    leases_tick(bench->leases, ++bench->now_ms);
    assert_false(leases_has(bench->leases, bench->job));
    leases_tick(bench->leases, bench->now_ms + LEASE_UNREACHED_MS);
    assert_int_equal(bench->ends, 1);
}

static void it_ends_after_the_last_node_with_any_nodes_outcome(void **state)
{
    struct bench *bench = *state;

    leave(bench, "n1", (Pb__JobEnd){.has_exit_code = true, .exit_code = 3});
    assert_lasts(bench, 60000);
    leave(bench, "n2", (Pb__JobEnd){.age_ms = 500});
    assert_ends_after(bench, LEASE_SETTLE_MS);
    assert_true(bench->end.has_exit_code);
    assert_int_equal(bench->end.exit_code, 3);
    assert_int_equal(bench->end.age_ms, LEASE_SETTLE_MS + 500);
}

static void a_late_end_waits_for_nodes_that_are_not_back_yet(void **state)
{
    struct bench *bench = *state;

    leave(bench, "n1", (Pb__JobEnd){.age_ms = 60000});
    leave(bench, "n2", (Pb__JobEnd){.age_ms = 60000});
    assert_ends_after(bench, LEASE_CATCH_UP_MS);
}

static void a_next_step_keeps_it_going(void **state)
{
    struct bench *bench = *state;

    leave(bench, "n1", (Pb__JobEnd){0});
    leave(bench, "n2", (Pb__JobEnd){0});
    assert_lasts(bench, LEASE_SETTLE_MS - 1);
    leases_renew(bench->leases, bench->job, "n3", bench->now_ms);
    assert_ends_after(bench, LEASE_UNRENEWED_MS);
}

static void the_first_epilog_ends_it_everywhere(void **state)
{
    struct bench *bench = *state;

    leave(bench, "n1", (Pb__JobEnd){.epilog = true});
    assert_lasts(bench, 1000);
    leave(bench, "head", (Pb__JobEnd){.epilog = true});
    leases_renew(bench->leases, bench->job, "n2", bench->now_ms);
    assert_ends_after(bench, LEASE_EPILOG_MS - 1000);
    assert_true(bench->end.epilog);
}

static void unreachable_nodes_hold_it_for_long(void **state)
{
    struct bench *bench = *state;

    bench->connected_ms = -1;
    assert_ends_after(bench, LEASE_UNREACHED_MS);
}

static void a_node_that_returns_has_time_to_renew(void **state)
{
    struct bench *bench = *state;

    bench->connected_ms = -1;
    assert_lasts(bench, LEASE_UNREACHED_MS - 1);
    bench->connected_ms = bench->now_ms;
    assert_ends_after(bench, LEASE_UNRENEWED_MS);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(it_ends_after_the_last_node_with_any_nodes_outcome),
        TEST(a_late_end_waits_for_nodes_that_are_not_back_yet),
        TEST(a_next_step_keeps_it_going),
        TEST(the_first_epilog_ends_it_everywhere),
        TEST(unreachable_nodes_hold_it_for_long),
        TEST(a_node_that_returns_has_time_to_renew),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
