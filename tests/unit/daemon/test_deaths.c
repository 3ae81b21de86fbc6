#include "tests/unit/unit.h"

#include <signal.h>

#include "daemon/job/deaths.h"

/* One node with one rank of two. */
struct node {
    const char *name;
    Pb__Report report;
    Pb__Death death;
    Pb__Death *deaths[1];
};

static void start_node(struct node *node, const char *name, char *ranks)
{
    node->name = name;
    pb__report__init(&node->report);
    pb__death__init(&node->death);
    node->report.size = 2;
    node->report.ranks = ranks;
    node->report.uses_mpi = true;
    node->report.deaths = node->deaths;
    node->deaths[0] = &node->death;
    node->death.rank = (uint32_t)(*ranks - '0');
}

static void die(struct node *node, Pb__Cause cause, int signal, int age_ms)
{
    node->report.n_deaths = 1;
    node->death.cause = cause;
    node->death.has_signal = true;
    node->death.signal = (uint32_t)signal;
    node->death.age_us = (uint64_t)age_ms * 1000;
}

static bool report(struct deaths *deaths, struct node *node, int64_t now_ms)
{
    static Pb__JobKey key = PB__JOB_KEY__INIT;

    node->report.job = &key;
    node->report.sequence++;
    return deaths_report(deaths, node->name, &node->report, now_ms);
}

static void ages_order_the_nodes_and_repeats_change_nothing(void **state)
{
    struct deaths *deaths = deaths_create();
    struct arena *arena = arena_create();
    struct evidence evidence;
    struct node a, b;
    json_t *incident;

    (void)state;
    start_node(&a, "a", "0");
    start_node(&b, "b", "1");
    die(&a, PB__CAUSE__FAULTED, SIGABRT, 100);
    die(&b, PB__CAUSE__FAULTED, SIGSEGV, 900);
    assert_true(report(deaths, &a, 10000));
    assert_true(report(deaths, &b, 10500));
    assert_false(report(deaths, &b, 50000));
    deaths_list(deaths)->ended = true;
    evidence = deaths_evidence(deaths, 2, arena);
    incident = diagnose(&evidence);
    assert_string_equal(
        json_string_value(json_object_get(incident, "culprit_ranks")), "1");
    assert_string_equal(json_string_value(json_array_get(
                            json_object_get(incident, "culprit_nodes"), 0)),
                        "b");
    json_decref(incident);
    arena_destroy(arena);
    deaths_destroy(deaths);
}

static void only_lasting_progress_survives_a_death(void **state)
{
    struct deaths *deaths = deaths_create();
    struct node a, b;

    (void)state;
    start_node(&a, "a", "0");
    start_node(&b, "b", "1");
    die(&a, PB__CAUSE__KILLED, SIGKILL, 0);
    report(deaths, &a, 0);
    for (int64_t now_ms = 1000; now_ms <= DEATHS_GRACE_MS; now_ms += 1000) {
        b.report.progress++;
        report(deaths, &b, now_ms);
        assert_int_equal(deaths_tick(deaths), now_ms == DEATHS_GRACE_MS);
        assert_true(deaths_list(deaths)->items[0].outlived);
    }
    deaths_destroy(deaths);
}

enum {
    CROWD = 300
};

/* Ranks 0, 3, 6 and so on, which exit with so many different codes. */
static void report_crowd(struct deaths *deaths, uint64_t id, uint32_t codes)
{
    Pb__Death *records = xcalloc(CROWD, sizeof(*records));
    Pb__Death *list[CROWD];
    Pb__Group stack = PB__GROUP__INIT;
    struct node node;

    start_node(&node, "a", "0");
    for (uint32_t i = 0; i < CROWD; i++) {
        pb__death__init(&records[i]);
        records[i].rank = 3 * i;
        records[i].id = id;
        records[i].age_us = i;
        records[i].cause = PB__CAUSE__EXITED;
        records[i].has_exit_code = true;
        records[i].exit_code = i % codes;
        list[i] = &records[i];
    }
    stack.ranks = "6";
    node.report.last_stacks = (Pb__Group *[]){&stack};
    node.report.n_last_stacks = 1;
    node.report.deaths = list;
    node.report.n_deaths = CROWD;
    node.report.size = 3 * CROWD;
    node.report.sequence = id;
    assert_true(report(deaths, &node, 1000));
    free(records);
}

static void check_crowd(struct deaths *deaths, uint32_t codes)
{
    const struct death_list *list = deaths_list(deaths);

    assert_int_equal(list->count, CROWD);
    for (uint32_t i = 0; i < CROWD; i++) {
        const struct death *death = &list->items[i];

        assert_int_equal(death->rank, 3 * i);
        assert_int_equal(death->at_us, 1000000 - i);
        assert_int_equal(death->record->exit_code, i % codes);
        assert_int_equal(death->stack != NULL, death->rank == 6);
        assert_true(deaths_mark_told(deaths, 3 * i));
        assert_false(deaths_mark_told(deaths, 3 * i));
        assert_false(deaths_mark_told(deaths, 3 * i + 1));
    }
}

static void like_deaths_share_a_record_until_replaced(void **state UNUSED)
{
    struct deaths *deaths = deaths_create();
    const struct death_list *list = deaths_list(deaths);

    report_crowd(deaths, 1, 2);
    check_crowd(deaths, 2);
    assert_ptr_equal(list->items[1].record, list->items[CROWD - 1].record);
    report_crowd(deaths, 2, 100);
    check_crowd(deaths, 100);
    deaths_destroy(deaths);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ages_order_the_nodes_and_repeats_change_nothing),
        cmocka_unit_test(only_lasting_progress_survives_a_death),
        cmocka_unit_test(like_deaths_share_a_record_until_replaced),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
