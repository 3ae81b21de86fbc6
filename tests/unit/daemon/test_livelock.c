/* Steps and phases, through the whole detector on a virtual clock. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/verdict/toll.h"
#include "daemon/detect/detector.h"
#include "tests/unit/unit.h"

#define NODES 2
#define BLOCKED_MS 10000
#define QUIET_MS 60000
#define SLACK_MS 3000
#define HOUR_MS 3600000

/* Two nodes with one rank each, of which the second reports steps. */
struct bench {
    struct detect_config config;
    struct detector *detector;
    int64_t now_ms;
    uint64_t asked[NODES];
    Pb__Report base; /* what both agents say */
    Pb__Steps steps;
    Pb__Phase phase;
    bool blocked; /* or else calls return */
    bool silent;  /* the second agent */
    char verdict[32];
    int opened;
};

static const char *const names[NODES] = {"0", "1"};

static void on_ask(void *owner, const char *node, uint64_t number,
                   UNUSED bool gentle)
{
    ((struct bench *)owner)->asked[*node - '0'] = number;
}

static void on_change(void *owner, Pb__Change change, const struct hang *hang,
                      UNUSED int64_t now_ms)
{
    struct bench *bench = owner;

    bench->opened += change == PB__CHANGE__OPENED;
    snprintf(bench->verdict, sizeof(bench->verdict), "%s",
             change == PB__CHANGE__RESOLVED
                 ? "resolved"
                 : json_string_value(json_object_get(hang->diagnosis, "kind")));
}

static void send_report(struct bench *bench, int node)
{
    Pb__StateRanks state = PB__STATE_RANKS__INIT;
    Pb__Group group = PB__GROUP__INIT;
    Pb__JobKey job = PB__JOB_KEY__INIT;
    Pb__Report report;

    bench->base.sequence++;
    report = bench->base;
    report.job = &job;
    job.id = report.world = "w";
    report.ranks = state.ranks = group.ranks = (char *)names[node];
    state.state = group.state = PB__STATE__WAITING;
    group.call = "MPI_Recv";
    report.has_blocked_ms = bench->blocked;
    report.blocked_ms = report.still_ms;
    report.states = (Pb__StateRanks *[]){&state};
    report.n_states = 1;
    report.groups = (Pb__Group *[]){&group};
    report.n_groups = report.has_round = bench->asked[node] != 0;
    report.round = bench->asked[node];
    report.steps = node == 1 ? &bench->steps : NULL;
    bench->asked[node] = 0;
    detector_report(bench->detector, names[node], &report, bench->now_ms);
}

static void pass(struct bench *bench, int64_t length_ms)
{
    for (int64_t end_ms = bench->now_ms + length_ms; bench->now_ms < end_ms;) {
        bench->now_ms += DETECTOR_TICK_MS;
        bench->steps.still_ms += DETECTOR_TICK_MS;
        bench->phase.elapsed_ms += DETECTOR_TICK_MS;
        bench->base.progress += !bench->blocked;
        bench->base.still_ms =
            bench->blocked ? bench->base.still_ms + DETECTOR_TICK_MS : 0;
        for (int node = 0; node < (bench->silent ? 1 : NODES); node++) {
            if (bench->asked[node] || bench->now_ms % 1000 == 0)
                send_report(bench, node);
        }
        detector_tick(bench->detector, bench->now_ms);
    }
}

static void step(struct bench *bench)
{
    bench->steps.has_step = bench->steps.stepping = true;
    bench->steps.step++;
    bench->steps.advances++;
    bench->steps.still_ms = 0;
}

static void begin_phase(struct bench *bench, uint64_t limit_ms)
{
    bench->phase.elapsed_ms = 0;
    bench->phase.limit_ms = limit_ms;
    bench->steps.phase = &bench->phase;
}

/* Nothing changes until just before then, and that has just after. */
static void expect_after(struct bench *bench, int64_t ms, const char *verdict)
{
    *bench->verdict = '\0';
    pass(bench, ms - SLACK_MS);
    assert_string_equal(bench->verdict, "");
    pass(bench, 2 * SLACK_MS);
    assert_string_equal(bench->verdict, verdict);
}

static int set_up(void **state)
{
    struct bench *bench = xcalloc(1, sizeof(*bench));
    struct detector_actions actions = {on_ask, on_change, bench};

    bench->config = (struct detect_config){.blocked_after_ms = BLOCKED_MS,
                                           .io_after_ms = QUIET_MS,
                                           .quiet_after_ms = QUIET_MS,
                                           .stale_after_ms = 5000,
                                           .node_lost_after_ms = HOUR_MS,
                                           .pause_factor = 2,
                                           .startup_factor = 3};
    bench->detector = detector_create(&bench->config, &actions, 100);
    pb__report__init(&bench->base);
    pb__steps__init(&bench->steps);
    pb__phase__init(&bench->phase);
    bench->base.size = NODES;
    bench->base.rung = PB__RUNG__TRIPWIRES;
    bench->base.uses_mpi = true;
    bench->base.incarnation = 1;
    bench->phase.name = "output";
    bench->phase.ranks = "1";
    pass(bench, 2000);
    *state = bench;
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    detector_destroy(bench->detector);
    free(bench);
    return 0;
}

static void counts_from_the_first_step(void **state)
{
    expect_after(*state, HOUR_MS, "");
    step(*state);
    expect_after(*state, QUIET_MS, "livelock");
    expect_after(*state, HOUR_MS, "");
    step(*state);
    expect_after(*state, SLACK_MS, "resolved");
}

static void a_long_step_raises_the_threshold(void **state)
{
    step(*state);
    pass(*state, 50000);
    step(*state);
    expect_after(*state, 100000, "livelock");
}

static void a_phase_is_no_step_and_teaches_nothing(void **state)
{
    struct bench *bench = *state;

    step(bench);
    begin_phase(bench, 0);
    expect_after(bench, HOUR_MS, "");
    bench->steps.phase = NULL;
    pass(bench, 2000);
    step(bench);
    begin_phase(bench, 100000);
    expect_after(bench, 100000 + QUIET_MS, "livelock");
}

static void a_pause_restarts_the_clock(void **state)
{
    struct bench *bench = *state;

    step(bench);
    bench->base.pause = PB__PAUSE__DEBUGGER;
    expect_after(bench, HOUR_MS, "");
    bench->base.pause = PB__PAUSE__NONE;
    expect_after(bench, QUIET_MS, "livelock");
}

static void data_that_moves_restarts_the_clock(void **state)
{
    struct bench *bench = *state;

    step(bench);
    bench->base.has_data_ms = true;
    expect_after(bench, HOUR_MS, "");
    bench->base.has_data_ms = false;
    expect_after(bench, QUIET_MS, "livelock");
}

static void steps_that_are_done_are_not_awaited(void **state)
{
    struct bench *bench = *state;

    step(bench);
    bench->steps.done = true;
    expect_after(bench, HOUR_MS, "");
    bench->steps.done = false;
    step(bench);
    expect_after(bench, QUIET_MS, "livelock");
    bench->steps.done = true;
    expect_after(bench, SLACK_MS, "resolved");
}

static void a_silent_node_may_be_stepping(void **state)
{
    struct bench *bench = *state;

    step(bench);
    pass(bench, 50000);
    bench->silent = true;
    expect_after(bench, 10 * QUIET_MS, "");
}

static void an_agents_restart_resolves_nothing(void **state)
{
    struct bench *bench = *state;

    step(bench);
    expect_after(bench, QUIET_MS, "livelock");
    bench->base.incarnation++;
    bench->steps.advances = bench->steps.still_ms = 0;
    expect_after(bench, 3 * QUIET_MS, "");
    step(bench);
    expect_after(bench, SLACK_MS, "resolved");
}

static void nor_does_the_daemons(void **state)
{
    struct bench *bench = *state;
    struct detector_actions actions = {on_ask, on_change, bench};
    json_t *incident;

    step(bench);
    expect_after(bench, QUIET_MS, "livelock");
    incident = json_deep_copy(detector_hang(bench->detector)->diagnosis);
    detector_destroy(bench->detector);
    bench->detector = detector_create(&bench->config, &actions, 9000);
    detector_restore(bench->detector, incident, 0, bench->now_ms);
    json_decref(incident);
    expect_after(bench, 3 * QUIET_MS, "");
    step(bench);
    expect_after(bench, SLACK_MS, "resolved");
}

static void a_step_within_a_phase_resolves(void **state)
{
    step(*state);
    expect_after(*state, QUIET_MS, "livelock");
    begin_phase(*state, 0);
    expect_after(*state, QUIET_MS, "");
    step(*state);
    expect_after(*state, SLACK_MS, "resolved");
}

static void a_hang_that_ends_is_no_livelock(void **state)
{
    struct bench *bench = *state;

    step(bench);
    bench->blocked = true;
    expect_after(bench, BLOCKED_MS, "deadlock");
    pass(bench, 10 * QUIET_MS);
    bench->blocked = false;
    expect_after(bench, SLACK_MS, "resolved");
    expect_after(bench, QUIET_MS - 2 * SLACK_MS, "livelock");
}

static void a_livelock_grows_into_a_hang(void **state)
{
    struct bench *bench = *state;

    step(bench);
    expect_after(bench, QUIET_MS, "livelock");
    bench->blocked = true;
    expect_after(bench, BLOCKED_MS, "deadlock");
    assert_int_equal(bench->opened, 1);
}

static void a_phase_holds_off_a_confirmed_hang(void **state)
{
    struct bench *bench = *state;

    begin_phase(bench, HOUR_MS);
    bench->blocked = true;
    expect_after(bench, HOUR_MS + BLOCKED_MS, "deadlock");
}

static void a_failed_rank_ends_the_shelter(void **state)
{
    struct bench *bench = *state;
    Pb__Death record = PB__DEATH__INIT;
    struct death death = {.record = &record, .node = "0", .survived = true};
    struct death_list deaths = {
        .items = &death, .count = 1, .revision = 1, .uses_mpi = true};

    record.cause = PB__CAUSE__FAULTED;
    record.has_signal = true;
    record.signal = SIGSEGV;
    detector_set_deaths(bench->detector, &deaths);
    begin_phase(bench, 0);
    bench->blocked = true;
    expect_after(bench, HOUR_MS, "");
    death.survived = false;
    deaths.revision++;
    expect_after(bench, SLACK_MS, "crash");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(counts_from_the_first_step),
        TEST(a_long_step_raises_the_threshold),
        TEST(a_phase_is_no_step_and_teaches_nothing),
        TEST(a_pause_restarts_the_clock),
        TEST(data_that_moves_restarts_the_clock),
        TEST(steps_that_are_done_are_not_awaited),
        TEST(a_silent_node_may_be_stepping),
        TEST(an_agents_restart_resolves_nothing),
        TEST(nor_does_the_daemons),
        TEST(a_step_within_a_phase_resolves),
        TEST(a_hang_that_ends_is_no_livelock),
        TEST(a_livelock_grows_into_a_hang),
        TEST(a_phase_holds_off_a_confirmed_hang),
        TEST(a_failed_rank_ends_the_shelter),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
