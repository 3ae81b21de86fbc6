/* Exact rules that the simulation meets too rarely to hold them. */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/wire/codec.h"
#include "daemon/detect/detector.h"
#include "tests/unit/unit.h"

#define NODES 2
#define BLOCKED_MS 10000
#define IO_MS 20000
#define QUIET_MS 60000

/* A world of two nodes with one rank each. Their agents report every second
 * and answer at once, unless a test says otherwise. */
struct agent {
    Pb__State state;
    const char *call;
    uint64_t incarnation;
    uint64_t sequence;
    uint64_t progress;
    uint64_t watch;
    int64_t still_since_ms;
    uint64_t asked; /* the round to answer, or 0 */
    int64_t round_offset;
    bool silent;
    bool flickers; /* its watch breaks between any two reports */
    bool unseen;   /* its answers have no stack */
    bool working;
    bool starved;
    Pb__Storage storage; /* behind the file that it is blocked on, if any */
    Pb__Pause pause;
};

struct bench {
    struct detect_config config;
    struct detector *detector;
    struct agent agents[NODES];
    Pb__Rung rung;
    int64_t now_ms;
    int asks;
    int changes[PB__CHANGE__RESOLVED + 1];
    char verdict[64];
    int64_t changed_ms;
    int64_t stalled_ms;
};

static const char *const names[NODES] = {"0", "1"};

static void on_ask(void *owner, const char *node, uint64_t number, bool gentle)
{
    struct bench *bench = owner;

    assert_false(gentle);
    bench->asks++;
    bench->agents[*node - '0'].asked = number;
}

static void on_change(void *owner, Pb__Change change, const struct hang *hang,
                      int64_t now_ms)
{
    struct bench *bench = owner;

    bench->changes[change]++;
    bench->changed_ms = now_ms;
    bench->stalled_ms = hang->stalled_ms;
    snprintf(bench->verdict, sizeof(bench->verdict), "%s %s",
             json_string_value(json_object_get(hang->diagnosis, "certainty")),
             json_string_value(json_object_get(hang->diagnosis, "kind")));
}

static void add_stall(const struct agent *agent, Pb__Report *report,
                      struct arena *arena)
{
    Pb__Stall *stall = codec_new(arena, &pb__stall__descriptor);

    stall->ranks = report->ranks;
    stall->storage = agent->storage;
    report->has_blocked_ms = false;
    report->has_io_ms = stall->has_stalled_ms =
        agent->storage == PB__STORAGE__BLOCKS;
    report->io_ms = stall->blocked_ms = report->still_ms;
    ARENA_APPEND(arena, report->stalls, report->n_stalls, stall);
}

static void report_as(struct bench *bench, int node, struct agent *agent)
{
    struct arena *arena = arena_create();
    Pb__Report *report = codec_new(arena, &pb__report__descriptor);
    Pb__StateRanks *state = codec_new(arena, &pb__state_ranks__descriptor);
    Pb__Group *group = codec_new(arena, &pb__group__descriptor);

    report->job = codec_new(arena, &pb__job_key__descriptor);
    report->job->id = report->world = "w";
    report->size = NODES;
    report->ranks = state->ranks = group->ranks = (char *)names[node];
    report->rung = bench->rung;
    report->uses_mpi = true;
    report->incarnation = agent->incarnation;
    report->sequence = ++agent->sequence;
    report->progress = agent->progress;
    report->watch = agent->watch += agent->flickers;
    report->still_ms = report->blocked_ms =
        bench->now_ms - agent->still_since_ms;
    report->has_blocked_ms = agent->state != PB__STATE__COMPUTING;
    report->pause = agent->pause;
    report->has_starved = report->starved = agent->starved;
    if (agent->state == PB__STATE__IO)
        add_stall(agent, report, arena);
    state->state = agent->state;
    ARENA_APPEND(arena, report->states, report->n_states, state);
    report->has_round = agent->asked != 0;
    report->round = agent->asked + agent->round_offset;
    group->state = agent->unseen ? PB__STATE__UNSEEN : agent->state;
    group->call =
        agent->state == PB__STATE__WAITING ? (char *)agent->call : NULL;
    group->working = agent->working;
    if (agent->asked)
        ARENA_APPEND(arena, report->groups, report->n_groups, group);
    agent->asked = 0;
    detector_report(bench->detector, names[node], report, bench->now_ms);
    arena_destroy(arena);
}

static void pass(struct bench *bench, int64_t length_ms)
{
    for (int64_t end_ms = bench->now_ms + length_ms; bench->now_ms < end_ms;) {
        bench->now_ms += DETECTOR_TICK_MS;
        for (int node = 0; node < NODES; node++) {
            struct agent *agent = &bench->agents[node];

            if (!agent->silent && (agent->asked || bench->now_ms % 1000 == 0))
                report_as(bench, node, agent);
        }
        detector_tick(bench->detector, bench->now_ms);
    }
}

static void move(struct bench *bench, int node)
{
    bench->agents[node].progress++;
    bench->agents[node].still_since_ms = bench->now_ms;
}

static int set_up(void **state)
{
    struct bench *bench = xcalloc(1, sizeof(*bench));
    struct detector_actions actions = {on_ask, on_change, bench};

    bench->config = (struct detect_config){.blocked_after_ms = BLOCKED_MS,
                                           .io_after_ms = IO_MS,
                                           .quiet_after_ms = QUIET_MS,
                                           .stale_after_ms = 5000,
                                           .node_lost_after_ms = 600000,
                                           .pause_factor = 2,
                                           .startup_factor = 3};
    bench->detector = detector_create(&bench->config, &actions, 100);
    bench->rung = PB__RUNG__TRIPWIRES;
    for (int node = 0; node < NODES; node++)
        bench->agents[node] = (struct agent){.state = PB__STATE__WAITING,
                                             .call = "MPI_Barrier",
                                             .incarnation = 1,
                                             .progress = 1};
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

static void assert_changes(const struct bench *bench, int opened, int updated,
                           int resolved)
{
    assert_int_equal(bench->changes[PB__CHANGE__OPENED], opened);
    assert_int_equal(bench->changes[PB__CHANGE__UPDATED], updated);
    assert_int_equal(bench->changes[PB__CHANGE__RESOLVED], resolved);
}

static void confirms_at_the_threshold_in_two_rounds(void **state)
{
    struct bench *bench = *state;

    pass(bench, BLOCKED_MS - 1600);
    assert_int_equal(bench->asks, 0);
    pass(bench, 10 * QUIET_MS);
    assert_changes(bench, 1, 0, 0);
    assert_string_equal(bench->verdict, "confirmed collective_stall");
    assert_int_equal(bench->changed_ms, BLOCKED_MS + DETECTOR_TICK_MS);
    assert_int_equal(bench->asks, 2 * NODES);
}

static void resolves_with_the_total_and_learns(void **state)
{
    struct bench *bench = *state;

    pass(bench, 15000);
    move(bench, 0);
    move(bench, 1);
    pass(bench, 29000);
    assert_changes(bench, 1, 0, 1);
    assert_int_equal(bench->stalled_ms, 15000);
    pass(bench, 2000);
    assert_changes(bench, 2, 0, 1);
}

static void assert_only_suspected_in_time(struct bench *bench)
{
    pass(bench, QUIET_MS - DETECTOR_TICK_MS);
    assert_changes(bench, 0, 0, 0);
    pass(bench, 2 * QUIET_MS);
    assert_changes(bench, 1, 0, 0);
    assert_true(text_starts_with(bench->verdict, "suspected "));
}

static void a_broken_watch_is_only_suspected(void **state)
{
    ((struct bench *)*state)->agents[1].flickers = true;
    assert_only_suspected_in_time(*state);
}

static void an_unseen_rank_is_only_suspected(void **state)
{
    ((struct bench *)*state)->agents[1].unseen = true;
    assert_only_suspected_in_time(*state);
}

static void a_rank_at_work_is_only_suspected(void **state)
{
    ((struct bench *)*state)->agents[1].working = true;
    assert_only_suspected_in_time(*state);
}

static void a_starved_rank_delays_the_confirmation(void **state)
{
    struct bench *bench = *state;

    bench->agents[1].starved = true;
    pass(bench, 2 * BLOCKED_MS);
    assert_changes(bench, 0, 0, 0);
    bench->agents[1].starved = false;
    pass(bench, BLOCKED_MS);
    assert_string_equal(bench->verdict, "confirmed collective_stall");
}

static void answers_to_other_rounds_confirm_nothing(void **state)
{
    struct bench *bench = *state;

    bench->agents[1].round_offset = -1;
    pass(bench, 4 * QUIET_MS);
    assert_changes(bench, 1, 0, 0);
    assert_true(text_starts_with(bench->verdict, "suspected "));
}

static void old_progress_from_a_stale_node_resolves_nothing(void **state)
{
    struct bench *bench = *state;

    pass(bench, 1000);
    bench->agents[1].silent = true;
    move(bench, 1);
    pass(bench, QUIET_MS + 1000);
    assert_changes(bench, 1, 0, 0);
    bench->agents[1].silent = false;
    pass(bench, 2000);
    assert_changes(bench, 1, 1, 0);
    assert_string_equal(bench->verdict, "confirmed collective_stall");
}

static void a_dead_incarnation_does_not_shut_out_the_living(void **state)
{
    struct bench *bench = *state;
    struct agent dead = {.state = PB__STATE__COMPUTING, .incarnation = 7};

    pass(bench, 1000);
    report_as(bench, 1, &dead);
    pass(bench, BLOCKED_MS);
    assert_changes(bench, 1, 0, 0);
}

static void a_superseded_incarnation_is_dropped(void **state)
{
    struct bench *bench = *state;
    struct agent before;

    pass(bench, BLOCKED_MS + 1000);
    before = bench->agents[1];
    bench->agents[1].incarnation++;
    bench->agents[1].progress = 0;
    bench->agents[1].still_since_ms = bench->now_ms;
    pass(bench, 1000);
    before.progress++;
    before.still_since_ms = bench->now_ms;
    report_as(bench, 1, &before);
    pass(bench, 2 * QUIET_MS);
    assert_changes(bench, 1, 0, 0);
}

static void settled_states_update_but_never_downgrade(void **state)
{
    struct bench *bench = *state;

    pass(bench, BLOCKED_MS + 1000);
    bench->agents[1].state = PB__STATE__COMPUTING;
    pass(bench, 3 * QUIET_MS);
    assert_changes(bench, 1, 0, 0);
    bench->agents[1].state = PB__STATE__STOPPED;
    pass(bench, BLOCKED_MS);
    assert_changes(bench, 1, 0, 0);
    pass(bench, 2000);
    assert_changes(bench, 1, 1, 0);
    assert_string_equal(bench->verdict, "confirmed rank_stuck");
}

static void nothing_changes_once_frozen(void **state)
{
    struct bench *bench = *state;

    pass(bench, BLOCKED_MS + 1000);
    detector_freeze(bench->detector);
    move(bench, 0);
    bench->agents[1].state = PB__STATE__STOPPED;
    pass(bench, 2 * QUIET_MS);
    assert_changes(bench, 1, 0, 0);
}

static void advance(struct bench *bench, int seconds)
{
    for (int i = 0; i < seconds; i++) {
        bench->agents[0].progress++;
        bench->agents[0].still_since_ms = bench->now_ms;
        pass(bench, 1000);
    }
}

static void progress_elsewhere_does_not_bring_a_lost_node_back(void **state)
{
    struct bench *bench = *state;

    bench->config.node_lost_after_ms = 30000;
    advance(bench, 2);
    bench->agents[1].silent = true;
    advance(bench, 29);
    assert_changes(bench, 0, 0, 0);
    advance(bench, 100);
    assert_changes(bench, 1, 0, 0);
    assert_string_equal(bench->verdict, "suspected node_lost");
    bench->agents[1].silent = false;
    advance(bench, 2);
    assert_changes(bench, 1, 0, 1);
}

static void a_lost_node_is_the_cause_while_the_rest_wait(void **state)
{
    struct bench *bench = *state;

    bench->config.node_lost_after_ms = 30000;
    pass(bench, 2000);
    bench->agents[1].silent = true;
    pass(bench, 10 * QUIET_MS);
    assert_changes(bench, 1, 0, 0);
    assert_string_equal(bench->verdict, "suspected node_lost");
}

static void the_daemons_own_waiting_does_not_count(void **state)
{
    struct bench *bench = *state;

    pass(bench, 2000);
    bench->now_ms += 10 * QUIET_MS;
    for (int node = 0; node < NODES; node++)
        bench->agents[node].still_since_ms += 10 * QUIET_MS;
    pass(bench, BLOCKED_MS - 2000);
    assert_changes(bench, 0, 0, 0);
    pass(bench, 1000);
    assert_changes(bench, 1, 0, 0);
}

static void rung_proc_dumps_once_a_threshold(void **state)
{
    struct bench *bench = *state;

    bench->rung = PB__RUNG__PROC;
    for (int node = 0; node < NODES; node++)
        bench->agents[node].state = PB__STATE__COMPUTING;
    pass(bench, QUIET_MS - DETECTOR_TICK_MS);
    assert_int_equal(bench->asks, 0);
    pass(bench, QUIET_MS);
    assert_int_equal(bench->asks, 2 * NODES);
    pass(bench, QUIET_MS);
    assert_int_equal(bench->asks, 4 * NODES);
    assert_changes(bench, 0, 0, 0);
}

static struct bench *block_in_io(void **state, Pb__Storage storage)
{
    struct bench *bench = *state;

    bench->agents[1].state = PB__STATE__IO;
    bench->agents[1].storage = storage;
    return bench;
}

static void dead_storage_is_confirmed_at_its_threshold(void **state)
{
    struct bench *bench = block_in_io(state, PB__STORAGE__BLOCKS);

    pass(bench, 2 * QUIET_MS);
    assert_changes(bench, 1, 0, 0);
    assert_string_equal(bench->verdict, "confirmed io_stall");
    assert_int_equal(bench->changed_ms, IO_MS + DETECTOR_TICK_MS);
}

static void a_stall_is_confirmed_once_nothing_computes(void **state)
{
    struct bench *bench = block_in_io(state, PB__STORAGE__BLOCKS);

    bench->agents[0].state = PB__STATE__COMPUTING;
    pass(bench, IO_MS + 1000);
    assert_string_equal(bench->verdict, "suspected io_stall");
    bench->agents[0].state = PB__STATE__WAITING;
    pass(bench, BLOCKED_MS + 3000);
    assert_changes(bench, 1, 1, 0);
    assert_string_equal(bench->verdict, "confirmed io_stall");
}

static void storage_that_answers_is_only_suspected(void **state)
{
    struct bench *bench = block_in_io(state, PB__STORAGE__ANSWERS);

    assert_only_suspected_in_time(bench);
    assert_string_equal(bench->verdict, "suspected io_stall");
}

static void a_frozen_rank_is_no_stall(void **state)
{
    struct bench *bench = block_in_io(state, PB__STORAGE__BLOCKS);

    bench->agents[1].pause = PB__PAUSE__FROZEN;
    pass(bench, 2 * QUIET_MS);
    assert_changes(bench, 0, 0, 0);
}

/* An incident of a world whose calls return, which began 5 s ago. */
static struct bench *with_concern(void **state, const char *kind)
{
    struct bench *bench = *state;
    json_t *incident = json_pack("{ss ss sb}", "kind", kind, "certainty",
                                 "confirmed", "calls_return", true);

    detector_restore(bench->detector, incident, -5000, 0);
    json_decref(incident);
    return bench;
}

static void a_knot_that_grows_into_a_hang_is_one_incident(void **state)
{
    struct bench *bench = with_concern(state, "deadlock");

    pass(bench, BLOCKED_MS + 2000);
    assert_changes(bench, 0, 1, 0);
    assert_string_equal(bench->verdict, "confirmed collective_stall");
    move(bench, 0);
    pass(bench, 2000);
    assert_changes(bench, 0, 1, 1);
    assert_int_equal(bench->stalled_ms, 5000 + BLOCKED_MS + 2000);
}

static void a_suspicion_does_not_replace_a_confirmed_knot(void **state)
{
    struct bench *bench = with_concern(state, "deadlock");

    bench->agents[1].working = true;
    pass(bench, 3 * QUIET_MS);
    assert_true(bench->asks > 0);
    assert_changes(bench, 0, 0, 0);
    assert_true(detector_has_cause(bench->detector));
}

static void a_hang_after_a_straggler_is_another_incident(void **state)
{
    struct bench *bench = with_concern(state, "straggler");

    pass(bench, BLOCKED_MS + 2000);
    assert_changes(bench, 1, 0, 1);
    assert_string_equal(bench->verdict, "confirmed collective_stall");
    assert_int_equal(bench->stalled_ms, BLOCKED_MS + DETECTOR_TICK_MS);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(confirms_at_the_threshold_in_two_rounds),
        TEST(resolves_with_the_total_and_learns),
        TEST(a_broken_watch_is_only_suspected),
        TEST(an_unseen_rank_is_only_suspected),
        TEST(a_rank_at_work_is_only_suspected),
        TEST(a_starved_rank_delays_the_confirmation),
        TEST(answers_to_other_rounds_confirm_nothing),
        TEST(old_progress_from_a_stale_node_resolves_nothing),
        TEST(a_dead_incarnation_does_not_shut_out_the_living),
        TEST(a_superseded_incarnation_is_dropped),
        TEST(settled_states_update_but_never_downgrade),
        TEST(nothing_changes_once_frozen),
        TEST(dead_storage_is_confirmed_at_its_threshold),
        TEST(a_stall_is_confirmed_once_nothing_computes),
        TEST(storage_that_answers_is_only_suspected),
        TEST(a_frozen_rank_is_no_stall),
        TEST(progress_elsewhere_does_not_bring_a_lost_node_back),
        TEST(a_lost_node_is_the_cause_while_the_rest_wait),
        TEST(the_daemons_own_waiting_does_not_count),
        TEST(a_knot_that_grows_into_a_hang_is_one_incident),
        TEST(a_suspicion_does_not_replace_a_confirmed_knot),
        TEST(a_hang_after_a_straggler_is_another_incident),
        TEST(rung_proc_dumps_once_a_threshold),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
