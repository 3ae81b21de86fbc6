/* Looking at a running job of two nodes, on a virtual clock. */
#include <stdlib.h>

#include "common/wire/codec.h"
#include "daemon/job/dump.h"
#include "daemon/job/standing.h"
#include "tests/unit/unit.h"

static const char *const nodes[] = {"n0", "n1"};
static char *const ranks[] = {"0-1", "2-3"};

struct bench {
    struct arena *arena;
    struct config *config;
    struct job *job;
    struct dump *dump;
    bool each_thread;
    Pb__JobKey key;
    Pb__Report report;
    int64_t now_ms;
    uint64_t dump_round;
    int asked[2];            /* by the dump */
    uint64_t detector_round; /* the latest; 0 before the first */
};

static void on_detector_ask(void *owner, UNUSED const char *node,
                            const Pb__Round *round)
{
    ((struct bench *)owner)->detector_round = round->number;
}

static void on_dump_ask(void *owner, const char *node, const Pb__Round *round)
{
    assert_true(round->number >> 63);
    ((struct bench *)owner)->dump_round = round->number;
    ((struct bench *)owner)->asked[node[1] - '0']++;
}

static void send_report(struct bench *bench, int node)
{
    bench->report.sequence++;
    bench->report.ranks = ranks[node];
    job_report(bench->job, nodes[node], &bench->report, bench->now_ms);
    if (bench->dump)
        dump_take(bench->dump, nodes[node], &bench->report);
}

static void report_all(struct bench *bench)
{
    send_report(bench, 0);
    send_report(bench, 1);
}

static void answer(struct bench *bench, int node, uint64_t round)
{
    Pb__Group *group = codec_new(bench->arena, &pb__group__descriptor);
    Pb__Report before = bench->report;

    group->ranks = ranks[node];
    group->state = PB__STATE__COMPUTING;
    bench->report.has_round = true;
    bench->report.round = round;
    bench->report.groups = &group;
    bench->report.n_groups = 1;
    send_report(bench, node);
    before.sequence++;
    bench->report = before;
}

static int set_up(void **state)
{
    struct bench *bench = *state = xcalloc(1, sizeof(*bench));
    struct job_actions actions = {.ask = on_detector_ask, .owner = bench};

    bench->arena = arena_create();
    bench->config = config_load(NULL, NULL, 0, NULL);
    bench->now_ms = 1000000;
    pb__job_key__init(&bench->key);
    bench->key.id = "7";
    pb__report__init(&bench->report);
    bench->report.job = &bench->key;
    bench->report.world = "w";
    bench->report.size = 4;
    bench->report.rung = PB__RUNG__TRIPWIRES;
    bench->report.uses_mpi = true;
    bench->job = job_create(&bench->key, bench->config, &actions);
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    dump_destroy(bench->dump);
    job_destroy(bench->job);
    config_destroy(bench->config);
    arena_destroy(bench->arena);
    free(bench);
    return 0;
}

/* Returns whether the dump is complete. */
static bool pursue_after(struct bench *bench, int64_t length_ms)
{
    if (!bench->dump)
        bench->dump = dump_begin(bench->job, bench->each_thread, bench->now_ms);
    return dump_pursue(bench->dump, bench->job, bench->now_ms += length_ms,
                       on_dump_ask, bench);
}

static void assert_result(struct bench *bench, const char *member,
                          const char *expected)
{
    json_t *result = dump_result(bench->dump);
    const json_t *world = json_array_get(json_object_get(result, "stacks"), 0);
    char *text = json_dumps(json_object_get(world, member),
                            JSON_COMPACT | JSON_ENCODE_ANY);

    assert_string_equal(text, expected);
    free(text);
    json_decref(result);
}

static void a_mute_node_is_asked_again_and_then_unseen(void **state)
{
    struct bench *bench = *state;

    report_all(bench);
    assert_false(pursue_after(bench, 0));
    answer(bench, 0, 1);
    report_all(bench);
    assert_false(pursue_after(bench, DUMP_RESEND_MS - 1));
    assert_int_equal(bench->asked[1], 1);
    assert_false(pursue_after(bench, 1));
    assert_true(pursue_after(bench, DUMP_WAIT_MS - DUMP_RESEND_MS));
    assert_int_equal(bench->asked[0], 1);
    assert_int_equal(bench->asked[1], 2);
    assert_result(bench, "silent_nodes", "[\"n1\"]");
    assert_result(bench, "unseen_ranks", "\"2-3\"");
}

static void a_stale_node_is_not_waited_for(void **state)
{
    struct bench *bench = *state;

    send_report(bench, 1);
    bench->now_ms += 60000;
    send_report(bench, 0);
    assert_false(pursue_after(bench, 0));
    answer(bench, 0, 1);
    assert_true(pursue_after(bench, 0));
    assert_result(bench, "silent_nodes", "[\"n1\"]");
}

static void healthy_ranks_are_spared_ptrace(void **state)
{
    struct bench *bench = *state;

    send_report(bench, 0);
    bench->report.rung = PB__RUNG__PROC;
    send_report(bench, 1);
    assert_false(pursue_after(bench, 0));
    assert_int_equal(bench->asked[1], 0);
    assert_result(bench, "spared_nodes", "[\"n1\"]");
}

static void the_detectors_round_is_shared_and_not_displaced(void **state)
{
    struct bench *bench = *state;
    Pb__StateRanks *waiting =
        codec_new(bench->arena, &pb__state_ranks__descriptor);

    bench->report.still_ms = 3600000;
    bench->report.states = &waiting;
    bench->report.n_states = 1;
    waiting->state = PB__STATE__WAITING;
    for (int node = 0; node < 2; node++) {
        waiting->ranks = ranks[node];
        send_report(bench, node);
    }
    bench->report.n_states = 0;
    job_tick(bench->job, bench->now_ms);
    assert_int_not_equal(bench->detector_round, 0);
    assert_false(pursue_after(bench, 0));
    answer(bench, 0, bench->detector_round);
    answer(bench, 1, bench->detector_round);
    assert_true(pursue_after(bench, 0));
    assert_int_equal(bench->asked[0] + bench->asked[1], 0);
    assert_result(bench, "unseen_ranks", "\"\"");
}

static void assert_stands(struct bench *bench, enum condition condition)
{
    assert_int_equal(standing_of(bench->job, bench->now_ms).condition,
                     condition);
}

static void the_standing_follows_the_reports(void **state)
{
    struct bench *bench = *state;

    assert_stands(bench, CONDITION_NO_RANKS);
    bench->report.still_ms = 4999;
    report_all(bench);
    assert_stands(bench, CONDITION_ADVANCING);
    bench->report.still_ms = 5000;
    report_all(bench);
    assert_stands(bench, CONDITION_STILL);
    bench->report.pause = PB__PAUSE__FROZEN;
    report_all(bench);
    assert_stands(bench, CONDITION_SUSPENDED);
    bench->now_ms += 60000;
    assert_stands(bench, CONDITION_SILENT);
    bench->report.ended = true;
    report_all(bench);
    assert_stands(bench, CONDITION_NO_RANKS);
}

static void a_tick_vouches_briefly_and_for_good_news_alone(void **state)
{
    struct bench *bench = *state;

    bench->report.still_ms = 5000;
    report_all(bench);
    job_tick(bench->job, bench->now_ms);
    bench->report.still_ms = 0;
    report_all(bench);
    assert_stands(bench, CONDITION_ADVANCING);
    job_tick(bench->job, bench->now_ms);
    bench->now_ms += 60000;
    assert_stands(bench, CONDITION_SILENT);
    report_all(bench);
    job_tick(bench->job, bench->now_ms);
    bench->report.ended = true;
    report_all(bench);
    assert_stands(bench, CONDITION_NO_RANKS);
}

static void the_caption_follows_what_nodes_tell(void **state)
{
    struct bench *bench = *state;
    Pb__JobStart start = PB__JOB_START__INIT;

    job_describe(bench->job, "n1", &start);
    assert_string_equal(job_caption(bench->job)->lineup.nodes, "n1");
    assert_string_equal(job_caption(bench->job)->node_list, "n1");
    job_describe(bench->job, "n0", &start);
    assert_string_equal(job_caption(bench->job)->lineup.nodes, "n[0-1]");
    assert_string_equal(job_caption(bench->job)->node_list, "n[0-1]");
    start.user = "ann";
    job_describe(bench->job, "n0", &start);
    assert_string_equal(job_caption(bench->job)->lineup.owner, "ann");
}

static void a_job_stands_as_its_worst_world(void **state)
{
    struct bench *bench = *state;
    char *const worlds[] = {"a", "b", "c", "d"};
    const uint64_t still_ms[] = {0, 20000, 40000, 30000};
    struct standing standing;

    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        bench->report.world = worlds[i];
        bench->report.still_ms = still_ms[i];
        report_all(bench);
    }
    standing = standing_of(bench->job, bench->now_ms);
    assert_int_equal(standing.for_ms, 40000);
    assert_int_equal(standing.ranks, 16);
}

static void each_thread_takes_an_answer_of_its_own(void **state)
{
    struct bench *bench = *state;
    Pb__ThreadStack *thread =
        codec_new(bench->arena, &pb__thread_stack__descriptor);
    Pb__ThreadList list = PB__THREAD_LIST__INIT;

    bench->each_thread = true;
    report_all(bench);
    assert_false(pursue_after(bench, 0));
    answer(bench, 0, 1);
    answer(bench, 1, bench->dump_round); /* as an older agent does */
    assert_false(pursue_after(bench, 0));
    thread->rank = 1;
    thread->tid = 77;
    list.threads = &thread;
    list.n_threads = 1;
    list.whole = true;
    bench->report.each_thread = &list;
    answer(bench, 0, bench->dump_round);
    assert_true(pursue_after(bench, 0));
    assert_result(bench, "each_thread",
                  "[{\"rank\":1,\"node\":\"n0\",\"tid\":77,\"frames\":[]}]");
    assert_result(bench, "unlisted_nodes", "[\"n1\"]");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_mute_node_is_asked_again_and_then_unseen),
        TEST(each_thread_takes_an_answer_of_its_own),
        TEST(a_stale_node_is_not_waited_for),
        TEST(a_tick_vouches_briefly_and_for_good_news_alone),
        TEST(the_caption_follows_what_nodes_tell),
        TEST(healthy_ranks_are_spared_ptrace),
        TEST(the_detectors_round_is_shared_and_not_displaced),
        TEST(the_standing_follows_the_reports),
        TEST(a_job_stands_as_its_worst_world),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
