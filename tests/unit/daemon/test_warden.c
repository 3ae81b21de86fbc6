#include <stdio.h>
#include <string.h>

#include "daemon/concern/warden.h"
#include "tests/unit/unit.h"

/* What a scripted concern says. The first is the graver. */
static struct script {
    const char *kind;
    struct opinion opinion;
    const char *culprits; /* NULL: the stacks do not bear it out */
} scripts[2];
static size_t scripts_taken;

static struct {
    struct detect_config config;
    struct detector_actions actions;
    struct roster roster;
    struct warden *warden;
    int64_t now_ms;
    uint64_t sequence;
    uint64_t asked;
    int asks;
    bool yields;
    char log[512];
} bench;

static void *create(const struct detect_config *config)
{
    (void)config;
    return &scripts[scripts_taken++];
}

static void destroy(void *state)
{
    (void)state;
    scripts_taken--;
}

static void take(void *state, const struct node *node, const Pb__Report *report,
                 int64_t now_ms)
{
    (void)state, (void)report;
    assert_int_equal(node->received_ms, now_ms);
}

static struct opinion judge(void *state, struct roster *roster,
                            const struct survey *survey, int64_t now_ms)
{
    (void)roster, (void)survey, (void)now_ms;
    return ((struct script *)state)->opinion;
}

static json_t *conclude(void *state, const struct evidence *evidence,
                        int64_t apart_ms)
{
    const struct script *script = state;

    assert_int_equal(evidence->node_count, 1);
    assert_true(apart_ms > 0);
    return script->culprits
               ? json_pack("{ss ss ss}", "kind", script->kind, "certainty",
                           "suspected", "culprit_ranks", script->culprits)
               : NULL;
}

static const struct concern grave = {
    true,    (const char *const[]){"deadlock", NULL},
    create,  destroy,
    take,    judge,
    conclude};
static const struct concern mild = {
    false,   (const char *const[]){"straggler", NULL},
    create,  destroy,
    take,    judge,
    conclude};
static const struct concern *const concerns[] = {&grave, &mild, NULL};

static void on_ask(void *owner, const char *node, uint64_t number, bool gentle)
{
    (void)owner, (void)node;
    assert_true(gentle);
    bench.asked = number;
    bench.asks++;
}

static void on_change(void *owner, Pb__Change change, const struct hang *hang,
                      int64_t now_ms)
{
    size_t used = strlen(bench.log);

    (void)owner, (void)now_ms;
    snprintf(
        bench.log + used, sizeof(bench.log) - used, "%c%s:%s ", " +~-"[change],
        json_string_value(json_object_get(hang->diagnosis, "kind")),
        json_string_value(json_object_get(hang->diagnosis, "culprit_ranks")));
}

static void report(void)
{
    Pb__Report message = PB__REPORT__INIT;
    Pb__JobKey job = PB__JOB_KEY__INIT;
    int64_t moved_ms;

    message.job = &job;
    job.id = message.world = "w";
    message.size = 4;
    message.ranks = "0-3";
    message.rung = PB__RUNG__TRIPWIRES;
    message.sequence = message.progress = ++bench.sequence;
    message.has_round = bench.asked != 0;
    message.round = bench.asked;
    bench.asked = 0;
    warden_take(
        bench.warden,
        roster_take(&bench.roster, "n1", &message, bench.now_ms, &moved_ms),
        &message, bench.now_ms);
}

static void pass(int64_t length_ms)
{
    for (int64_t end_ms = bench.now_ms + length_ms; bench.now_ms < end_ms;) {
        struct survey survey;

        bench.now_ms += DETECTOR_TICK_MS;
        report();
        survey = survey_take(&bench.roster, bench.now_ms);
        warden_tick(bench.warden, &survey, bench.yields, bench.now_ms);
    }
}

static void script(size_t which, enum presence presence, uint64_t key,
                   const char *culprits)
{
    scripts[which].opinion = (struct opinion){presence, 0, key};
    scripts[which].culprits = culprits;
    pass(2000);
}

static int set_up(void **state)
{
    (void)state;
    memset(&bench, 0, sizeof(bench));
    scripts[0] = (struct script){.kind = "deadlock"};
    scripts[1] = (struct script){.kind = "straggler"};
    bench.actions = (struct detector_actions){on_ask, on_change, NULL};
    roster_init(&bench.roster, 5000);
    bench.warden = warden_create(concerns, &bench.config, &bench.actions,
                                 &bench.roster, 1);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    warden_destroy(bench.warden);
    roster_clear(&bench.roster);
    return 0;
}

static void test_one_fault_is_one_incident(void **state)
{
    (void)state;
    script(1, FAULT_UNSURE, 1, "2");
    assert_int_equal(bench.asks, 0);
    script(1, FAULT_PRESENT, 1, "2");
    pass(60000);
    assert_int_equal(bench.asks, 2);
    script(1, FAULT_PRESENT, 2, "2");
    script(1, FAULT_PRESENT, 3, "2-3");
    script(1, FAULT_UNSURE, 3, "2-3");
    assert_false(warden_has_cause(bench.warden));
    assert_int_equal(warden_incident(bench.warden)->stalled_ms, bench.now_ms);
    script(1, FAULT_ABSENT, 3, "2-3");
    assert_string_equal(bench.log,
                        "+straggler:2 ~straggler:2-3 -straggler:2-3 ");
}

static void test_the_graver_fault_comes_first(void **state)
{
    (void)state;
    script(1, FAULT_PRESENT, 1, "2");
    script(0, FAULT_PRESENT, 1, "0-1");
    assert_true(warden_has_cause(bench.warden));
    script(1, FAULT_PRESENT, 2, "3");
    script(0, FAULT_ABSENT, 1, NULL);
    assert_string_equal(bench.log, "+straggler:2 -straggler:2 +deadlock:0-1 "
                                   "-deadlock:0-1 +straggler:3 ");
}

static void test_a_false_lead_is_followed_ever_less(void **state)
{
    (void)state;
    script(0, FAULT_PRESENT, 1, NULL);
    pass(3600000);
    assert_in_range(bench.asks, 2 * 10, 2 * 16);
    script(1, FAULT_PRESENT, 1, "2");
    script(0, FAULT_PRESENT, 2, "0-1");
    assert_string_equal(bench.log, "+straggler:2 -straggler:2 +deadlock:0-1 ");
}

static void test_it_yields_to_the_detector(void **state)
{
    (void)state;
    bench.yields = true;
    script(0, FAULT_PRESENT, 1, "0-1");
    assert_int_equal(bench.asks, 0);
    bench.yields = false;
    pass(1000);
    assert_string_equal(bench.log, "+deadlock:0-1 ");
}

static void test_only_a_concerns_incident_is_restored(void **state)
{
    json_t *stored =
        json_pack("{ss ss}", "kind", "deadlock", "culprit_ranks", "0-1");
    struct hang hang = {stored, 0, 0};

    (void)state;
    assert_false(warden_restore(bench.warden, &hang));
    json_object_set_new(stored, "calls_return", json_true());
    assert_true(warden_restore(bench.warden, &hang));
    json_decref(stored);
    script(0, FAULT_UNSURE, 0, NULL);
    assert_string_equal(bench.log, "");
    script(0, FAULT_ABSENT, 0, NULL);
    assert_string_equal(bench.log, "-deadlock:0-1 ");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_one_fault_is_one_incident),
        TEST(test_the_graver_fault_comes_first),
        TEST(test_a_false_lead_is_followed_ever_less),
        TEST(test_it_yields_to_the_detector),
        TEST(test_only_a_concerns_incident_is_restored),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
