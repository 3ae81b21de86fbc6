/* Notices and limits, on a virtual clock. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/wire/message.h"
#include "daemon/job/document.h"
#include "daemon/job/job.h"
#include "tests/unit/unit.h"

struct bench {
    struct config *config;
    struct job *job;
    Pb__JobKey key;
    Pb__Report report; /* ranks 0-1 of 4, advancing */
    int64_t now_ms;
    int notice_count;
    char notice[512];
    json_t *recorded;
};

static void on_tell(void *owner, const ProtobufCMessage *message)
{
    const Pb__Notice *notice = MESSAGE_AS(message, Notice, notice);
    struct bench *bench = owner;

    if (!notice)
        return;
    bench->notice_count++;
    snprintf(bench->notice, sizeof(bench->notice), "%s", notice->text);
}

/* Its nodes do not answer. */
static void on_ask(UNUSED void *owner, UNUSED const char *node,
                   UNUSED const Pb__Round *round)
{
}

static void on_record(void *owner, const json_t *report,
                      UNUSED Pb__Change change)
{
    struct bench *bench = owner;

    json_decref(bench->recorded);
    bench->recorded = json_deep_copy(report);
}

static int64_t next_id(UNUSED void *owner)
{
    return 1;
}

static void start(struct bench *bench)
{
    Pb__JobStart message = PB__JOB_START__INIT;

    message.job = &bench->key;
    job_start(bench->job, &message);
}

static int set_up(void **state)
{
    struct bench *bench = xcalloc(1, sizeof(*bench));
    struct job_actions actions = {.ask = on_ask,
                                  .tell = on_tell,
                                  .record = on_record,
                                  .next_incident_id = next_id,
                                  .owner = bench};

    bench->config = config_load(NULL, NULL, 0, NULL);
    pb__job_key__init(&bench->key);
    bench->key.id = "7";
    pb__report__init(&bench->report);
    bench->report.job = &bench->key;
    bench->report.world = "w";
    bench->report.size = 4;
    bench->report.ranks = "0-1";
    bench->report.rung = PB__RUNG__TRIPWIRES;
    bench->report.uses_mpi = true;
    bench->job = job_create(&bench->key, bench->config, &actions);
    *state = bench;
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    job_destroy(bench->job);
    config_destroy(bench->config);
    json_decref(bench->recorded);
    free(bench);
    return 0;
}

static void report_from(struct bench *bench, const char *node)
{
    bench->report.sequence++;
    bench->report.progress++;
    job_report(bench->job, node, &bench->report, bench->now_ms);
}

static void pass(struct bench *bench, int64_t length_ms)
{
    for (int64_t ms = 0; ms < length_ms; ms += 500) {
        report_from(bench, "n1");
        bench->now_ms += 500;
        job_tick(bench->job, bench->now_ms);
    }
}

static void assert_noticed_once_after(struct bench *bench, int64_t length_ms)
{
    pass(bench, length_ms - 500);
    assert_int_equal(bench->notice_count, 0);
    pass(bench, 500);
    assert_non_null(strstr(bench->notice, "Only ranks 0-1 of 4 can be seen"));
    pass(bench, 60000);
    job_finish(bench->job);
    assert_int_equal(bench->notice_count, 1);
}

static json_t *incidents_now(struct bench *bench)
{
    job_save(bench->job);
    return json_object_get(bench->recorded, "incidents");
}

static void a_job_that_comes_back_resolves_its_lost_node(void **state)
{
    struct bench *bench = *state;
    const json_t *incidents;

    bench->report.ranks = "0-3";
    start(bench);
    pass(bench, 1000);
    while (json_array_size(incidents_now(bench)) == 0)
        job_tick(bench->job, bench->now_ms += 1000);
    job_end(bench->job, &(Pb__JobEnd)PB__JOB_END__INIT);
    job_finish(bench->job);
    job_reopen(bench->job);
    pass(bench, 1000);
    incidents = incidents_now(bench);
    assert_int_equal(json_array_size(incidents), 1);
    assert_true(json_is_string(
        json_object_get(json_array_get(incidents, 0), "resolved")));
}

static void nodes_are_listed_in_natural_order(void **state)
{
    struct bench *bench = *state;
    json_t *expected = json_pack("[sss]", "n1", "n2", "n10");
    json_t *of_job;
    json_t *of_world;

    start(bench);
    report_from(bench, "n10");
    report_from(bench, "n1");
    report_from(bench, "n2");
    job_finish(bench->job);
    assert_int_equal(json_unpack(bench->recorded, "{s{so} s[{so}]}", "job",
                                 "nodes", &of_job, "worlds", "nodes",
                                 &of_world),
                     0);
    assert_true(json_equal(of_job, expected));
    assert_true(json_equal(of_world, expected));
    json_decref(expected);
}

static void ranks_elsewhere_are_noticed_at_once(void **state)
{
    struct bench *bench = *state;

    start(bench);
    bench->report.elsewhere = true;
    assert_noticed_once_after(bench, 1500);
}

static void missing_ranks_are_noticed_after_start_up(void **state)
{
    struct bench *bench = *state;

    start(bench);
    bench->report.starting = true;
    pass(bench, 60000);
    bench->report.starting = false;
    assert_noticed_once_after(bench, 10000);
}

static void a_short_world_is_noticed_at_its_end(void **state)
{
    struct bench *bench = *state;

    start(bench);
    bench->report.elsewhere = true;
    report_from(bench, "n1");
    job_finish(bench->job);
    assert_int_equal(bench->notice_count, 1);
}

static void a_covered_world_needs_no_notice(void **state)
{
    struct bench *bench = *state;

    start(bench);
    bench->report.elsewhere = true;
    pass(bench, 1000);
    bench->report.ranks = "2-3";
    report_from(bench, "n2");
    bench->report.ranks = "0-1";
    pass(bench, 50000);
    job_finish(bench->job);
    assert_int_equal(bench->notice_count, 0);
}

static void the_rung_is_noticed_once_a_job_and_after_its_start(void **state)
{
    struct bench *bench = *state;

    bench->report.rung = PB__RUNG__PROC;
    report_from(bench, "n1");
    assert_int_equal(bench->notice_count, 0);
    start(bench);
    bench->report.world = "another";
    report_from(bench, "n1");
    assert_int_equal(bench->notice_count, 1);
    assert_non_null(strstr(bench->notice, "kernel.perf_event_paranoid"));
}

static const char *final_rung(struct bench *bench)
{
    const char *rung = NULL;

    job_finish(bench->job);
    json_unpack(bench->recorded, "{s[{ss}]}", "worlds", "rung", &rung);
    return rung;
}

/* Every rank waits, and is blocked from a second into the pause. */
static void pause_for(struct bench *bench, int64_t length_ms)
{
    Pb__Report *report = &bench->report;

    for (int64_t ms = 500; ms <= length_ms; ms += 500) {
        report->sequence++;
        report->still_ms = ms;
        report->has_blocked_ms = ms >= 1000;
        report->blocked_ms = report->has_blocked_ms ? ms - 1000 : 0;
        job_report(bench->job, "n1", report, bench->now_ms += 500);
        job_tick(bench->job, bench->now_ms);
    }
    report->still_ms = report->has_blocked_ms = 0;
}

static void a_world_reports_the_longest_pauses_that_ended(void **state)
{
    struct bench *bench = *state;
    double blocked = 0, quiet = 0;

    start(bench);
    bench->report.size = 2;
    bench->report.starting = true;
    pause_for(bench, 8000);
    bench->report.starting = false;
    pass(bench, 1000);
    pause_for(bench, 4500);
    pass(bench, 1000);
    pause_for(bench, 2000);
    pass(bench, 1000);
    pause_for(bench, 7000);
    job_finish(bench->job);
    json_unpack(bench->recorded, "{s[{sf sf}]}", "worlds",
                "longest_blocked_seconds", &blocked, "longest_quiet_seconds",
                &quiet);
    assert_float_equal(blocked, 3.5, 0);
    assert_float_equal(quiet, 4.5, 0);
}

static void start_up_before_the_boards_is_no_weaker_rung(void **state)
{
    struct bench *bench = *state;

    start(bench);
    bench->report.rung = PB__RUNG__PROC;
    bench->report.awaits_probe = true;
    report_from(bench, "n1");
    bench->report.rung = PB__RUNG__COUNTERS;
    report_from(bench, "n1");
    assert_int_equal(bench->notice_count, 0);
    assert_string_equal(final_rung(bench), "probe");
}

static void a_mixed_world_is_on_its_weakest_rung(void **state)
{
    struct bench *bench = *state;

    start(bench);
    report_from(bench, "n1");
    bench->report.ranks = "2-3";
    bench->report.rung = PB__RUNG__COUNTERS;
    report_from(bench, "n2");
    assert_string_equal(final_rung(bench), "tripwires");
}

static void malformed_ranks_are_not_seen(void **state)
{
    static char *const cases[] = {"2-4", "3-2", "two"};
    struct bench *bench = *state;
    const char *unseen = NULL;

    start(bench);
    report_from(bench, "n1");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bench->report.ranks = cases[i];
        report_from(bench, "n2");
    }
    job_finish(bench->job);
    json_unpack(bench->recorded, "{s[{ss}]}", "worlds", "unseen_ranks",
                &unseen);
    assert_string_equal(unseen, "2-3");
}

static void worlds_that_ended_make_room(void **state)
{
    struct bench *bench = *state;
    char name[16];

    start(bench);
    bench->report.world = name;
    bench->report.ended = true;
    for (int i = 0; i < 2 * JOB_MAX_LIVE_WORLDS; i++) {
        snprintf(name, sizeof(name), "%d", i);
        pass(bench, 500);
    }
    job_finish(bench->job);
    assert_int_equal(bench->notice_count, 0);
    assert_int_equal(
        json_array_size(json_object_get(bench->recorded, "worlds")),
        DOCUMENT_MAX_WORLDS);
}

/* Reports a whole checkpoint that was written age_ms ago, in 5 s. */
static void report_checkpoint(struct bench *bench, uint64_t id, char *path,
                              uint64_t age_ms)
{
    Pb__FileSet set = PB__FILE_SET__INIT;
    Pb__FileSet *sets[] = {&set};
    Pb__Files files = PB__FILES__INIT;

    set.id = id;
    set.path = path;
    set.pattern = "/a/restart.*";
    set.files = 1;
    set.bytes = 1000;
    set.named = set.went_on = true;
    set.began_ms = age_ms + 5000;
    set.ended_ms = age_ms;
    files.sets = sets;
    files.n_sets = 1;
    bench->report.files = &files;
    report_from(bench, "n1");
    bench->report.files = NULL;
}

/* Reports a partial set, and then maybe a last report, with or without it.
 * Returns how many incidents the job has once it is killed. */
static size_t end_on_partial(struct bench *bench, bool last, bool still_partial)
{
    Pb__PartialFile file = PB__PARTIAL_FILE__INIT;
    Pb__PartialFile *partial[] = {&file};
    Pb__FileSet set = PB__FILE_SET__INIT;
    Pb__FileSet none = PB__FILE_SET__INIT;
    Pb__FileSet *sets[] = {&set};
    Pb__Files files = PB__FILES__INIT;
    Pb__JobEnd end = PB__JOB_END__INIT;

    set.path = set.pattern = file.path = "/a/restart.tmp";
    file.ranks = "0";
    file.temporary = set.named = true;
    set.id = set.files = set.n_partial = files.n_sets = 1;
    set.partial = partial;
    files.sets = sets;
    bench->report.files = &files;
    start(bench);
    report_from(bench, "n1");
    files.open = &none;
    files.n_sets = still_partial;
    if (last)
        report_from(bench, "n1");
    bench->report.files = NULL;
    end.has_signal = true;
    end.signal = SIGTERM;
    job_end(bench->job, &end);
    job_finish(bench->job);
    return json_array_size(json_object_get(bench->recorded, "incidents"));
}

static void a_set_that_is_partial_to_the_last_is_an_incident(void **state)
{
    assert_int_equal(end_on_partial(*state, true, true), 1);
}

static void a_set_whose_completion_was_lost_is_none(void **state)
{
    assert_int_equal(end_on_partial(*state, true, false), 0);
}

static void nor_is_one_whose_agent_fell_silent(void **state)
{
    assert_int_equal(end_on_partial(*state, false, false), 0);
}

static void checkpoints_outlast_a_restart_and_count_once(void **state)
{
    struct bench *bench = *state;
    struct job_actions actions = {
        .ask = on_ask, .record = on_record, .owner = bench};
    const char *paths[3] = {0};

    start(bench);
    report_checkpoint(bench, 1, "/a/restart.1", 600000);
    report_checkpoint(bench, 2, "/a/restart.2", 300000);
    job_save(bench->job);
    job_destroy(bench->job);
    bench->job = job_create(&bench->key, bench->config, &actions);
    job_restore(bench->job, bench->recorded, bench->now_ms);
    report_checkpoint(bench, 2, "/a/restart.2", 300100);
    report_checkpoint(bench, 3, "/a/restart.3", 0);
    job_save(bench->job);
    assert_int_equal(json_unpack(bench->recorded, "{s[{ss}{ss}{ss}!]}",
                                 "checkpoints", "path", &paths[0], "path",
                                 &paths[1], "path", &paths[2]),
                     0);
    assert_string_equal(paths[0], "/a/restart.1");
    assert_string_equal(paths[2], "/a/restart.3");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_job_that_comes_back_resolves_its_lost_node),
        TEST(nodes_are_listed_in_natural_order),
        TEST(ranks_elsewhere_are_noticed_at_once),
        TEST(missing_ranks_are_noticed_after_start_up),
        TEST(a_short_world_is_noticed_at_its_end),
        TEST(a_covered_world_needs_no_notice),
        TEST(the_rung_is_noticed_once_a_job_and_after_its_start),
        TEST(a_world_reports_the_longest_pauses_that_ended),
        TEST(start_up_before_the_boards_is_no_weaker_rung),
        TEST(a_mixed_world_is_on_its_weakest_rung),
        TEST(malformed_ranks_are_not_seen),
        TEST(worlds_that_ended_make_room),
        TEST(a_set_that_is_partial_to_the_last_is_an_incident),
        TEST(a_set_whose_completion_was_lost_is_none),
        TEST(nor_is_one_whose_agent_fell_silent),
        TEST(checkpoints_outlast_a_restart_and_count_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
