#include <math.h>
#include <string.h>

#include "common/report/field.h"
#include "daemon/concern/straggler.h"
#include "tests/unit/unit.h"

enum {
    NODES = 4,
    NONE = -1
};

static char *const names[NODES] = {"n1", "n2", "n3", "n4"};
static char *const ranks[NODES] = {"0-3", "4-7", "8-11", "12-15"};

static struct {
    struct detect_config config;
    struct roster roster;
    struct survey survey;
    struct node nodes[NODES];
    void *state;
    int64_t now_ms;
    float slow_share;
    Pb__Context context;
    unsigned seen; /* a bit for each presence since the last run began */
} bench;

static int set_up(UNUSED void **state)
{
    memset(&bench, 0, sizeof(bench));
    bench.config.straggler_after_ms = 300000;
    bench.config.stale_after_ms = 5000;
    bench.roster.size = 4 * NODES;
    bench.slow_share = 1;
    pb__context__init(&bench.context);
    bench.state = straggler_concern.create(&bench.config);
    return 0;
}

static int tear_down(UNUSED void **state)
{
    straggler_concern.destroy(bench.state);
    return 0;
}

static void report(int node, float share)
{
    Pb__Report message = PB__REPORT__INIT;
    Pb__Load load = PB__LOAD__INIT;
    Pb__Spot work = PB__SPOT__INIT;
    Pb__Spot wait = PB__SPOT__INIT;

    work.weight = wait.weight = 1;
    work.name = "solve";
    wait.id = 1;
    wait.pursuit = PB__PURSUIT__AWAITS_GROUP;
    wait.name = "MPI_Allreduce";
    load.ranks = ranks[node];
    load.outside = load.own = share;
    load.counted = true;
    load.spots = (Pb__Spot *[]){&work, &wait};
    load.n_spots = 2;
    message.loads = (Pb__Load *[]){&load};
    message.n_loads = 1;
    straggler_concern.take(bench.state, &bench.nodes[node], &message,
                           bench.now_ms);
}

static struct opinion run(int seconds, int slow_node)
{
    struct opinion opinion = {0};

    bench.seen = 0;
    for (int i = 0; i < seconds; i++) {
        bench.now_ms += 1000;
        for (int node = 0; node < NODES; node++)
            report(node, node == slow_node ? bench.slow_share : 0.5F);
        opinion = straggler_concern.judge(bench.state, &bench.roster,
                                          &bench.survey, bench.now_ms);
        bench.seen |= 1U << opinion.presence;
    }
    return opinion;
}

static void expect_no_fault(int seconds, int slow_node)
{
    run(seconds, slow_node);
    assert_false(bench.seen & 1U << FAULT_PRESENT);
}

static json_t *diagnose_now(void)
{
    Pb__Report answers[NODES];
    struct node_evidence nodes[NODES];
    struct evidence evidence = {
        .size = 4 * NODES, .nodes = nodes, .node_count = NODES};

    for (int i = 0; i < NODES; i++) {
        pb__report__init(&answers[i]);
        answers[i].ranks = ranks[i];
        answers[i].context = &bench.context;
        nodes[i] = (struct node_evidence){names[i], &answers[i], 0};
    }
    return straggler_concern.diagnose(bench.state, &evidence, 0);
}

static void the_signature_follows_the_programs_name(UNUSED void **state)
{
    static char *const programs[] = {"/a/tide", "/b/tide", "/a/wave"};
    json_t *incidents[COUNT_OF(programs)];

    run(320, 1);
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        bench.context.executable = programs[i];
        incidents[i] = diagnose_now();
    }
    assert_string_equal(field_raw(incidents[0], "signature"),
                        field_raw(incidents[1], "signature"));
    assert_string_not_equal(field_raw(incidents[0], "signature"),
                            field_raw(incidents[2], "signature"));
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        json_decref(incidents[i]);
}

static void a_slow_node_is_named_after_the_threshold(UNUSED void **state)
{
    json_t *incident;

    expect_no_fault(299, 1);
    assert_null(diagnose_now());
    assert_int_equal(run(15, 1).since_ms, 1000);
    incident = diagnose_now();
    assert_true(field_is(incident, "summary",
                         "Ranks 4-7 on n2 take 2.0 times as long as the others "
                         "between calls, which costs about 50% of the job's "
                         "time."));
    assert_true(field_is(incident, "certainty", "confirmed"));
    assert_true(field_flag(incident, "split_follows_nodes"));
    json_decref(incident);
}

static void it_resolves_without_flapping(UNUSED void **state)
{
    uint64_t key = run(320, 1).key;

    for (int i = 0; i < 5; i++) {
        run(150, NONE);
        assert_int_equal(bench.seen, 1U << FAULT_PRESENT);
        assert_int_equal(run(30, 1).key, key);
    }
    bench.slow_share = 0.7F;
    run(2000, 1);
    assert_int_equal(bench.seen, 1U << FAULT_PRESENT);
    assert_int_equal(run(220, NONE).presence, FAULT_ABSENT);
    expect_no_fault(2000, 1);
}

static void other_ranks_update_it(UNUSED void **state)
{
    struct opinion first = run(320, 1);
    struct opinion second = run(450, 3);
    json_t *incident = diagnose_now();

    assert_int_equal(bench.seen, 1U << FAULT_PRESENT);
    assert_int_not_equal(second.key, first.key);
    assert_int_equal(second.since_ms, first.since_ms);
    assert_true(field_is(incident, "culprit_ranks", "12-15"));
    json_decref(incident);
}

static void imbalance_that_moves_is_none(UNUSED void **state)
{
    for (int i = 0; i < 100; i++)
        expect_no_fault(20, i % NODES);
    expect_no_fault(100, NONE);
    for (int i = 0; i < 20; i++)
        expect_no_fault(280, i % NODES);
}

static void stillness_and_pauses_do_not_count(UNUSED void **state)
{
    bench.survey.observed.still_ms = 101000;
    expect_no_fault(1000, 1);
    bench.survey = (struct survey){.paused = true};
    expect_no_fault(1000, 1);
    bench.survey.paused = false;
    expect_no_fault(290, 1);
}

static void senseless_loads_are_ignored(UNUSED void **state)
{
    const float shares[] = {NAN, INFINITY, 2, -1};

    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        bench.slow_share = shares[i];
        expect_no_fault(400, 1);
    }
}

/* A restarted daemon must not resolve the incident that it has restored. */
static void nothing_is_absent_before_it_could_be_seen(UNUSED void **state)
{
    run(290, 1);
    assert_int_equal(bench.seen, 1U << FAULT_UNSURE);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_signature_follows_the_programs_name),
        TEST(a_slow_node_is_named_after_the_threshold),
        TEST(it_resolves_without_flapping),
        TEST(other_ranks_update_it),
        TEST(imbalance_that_moves_is_none),
        TEST(stillness_and_pauses_do_not_count),
        TEST(senseless_loads_are_ignored),
        TEST(nothing_is_absent_before_it_could_be_seen),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
