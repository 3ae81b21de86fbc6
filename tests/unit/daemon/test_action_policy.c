#include "tests/unit/unit.h"

#include <string.h>

#include "daemon/actions/policy.h"

#define GRACE_MS 300000

static struct config *config;
static json_t *job;
static json_t *incident;
static struct situation ripe; /* by a millisecond */

static void configure(char *setting)
{
    char *settings[] = {"action.command=[\"/bin/true\"]", setting};

    config_destroy(config);
    config = config_load(NULL, settings, setting ? 2 : 1, NULL);
    assert_non_null(config);
}

static int set_up(UNUSED void **state)
{
    configure(NULL);
    job = json_pack("{ss si ss sb sn}", "user", "ada", "uid", 1001, "partition",
                    "gpu", "vouched", true, "ended");
    incident = json_pack("{ss ss sn}", "kind", "deadlock", "certainty",
                         "confirmed", "resolved");
    ripe = (struct situation){
        job, incident,
        .survey = {.observed = {.blocked_ms = 10000, .quiet_ms = GRACE_MS},
                   .oldest_ms = GRACE_MS + 1,
                   .live_nodes = 3,
                   .blocked = true}};
    assert_null(policy_judge(config, &ripe));
    return 0;
}

static int tear_down(UNUSED void **state)
{
    json_decref(job);
    json_decref(incident);
    return 0;
}

static void assert_reason(const char *reason, const char *part)
{
    if (!reason || !strstr(reason, part))
        fail_msg("expected '%s', not '%s'", part, reason ? reason : "to act");
}

#define assert_spared(member, value, part)                                     \
    do {                                                                       \
        struct situation changed = ripe;                                       \
                                                                               \
        changed.member = value;                                                \
        assert_reason(policy_judge(config, &changed), part);                   \
    } while (0)

static void each_doubt_spares_the_job(UNUSED void **state)
{
    assert_spared(survey.oldest_ms, GRACE_MS, "since action.grace");
    assert_spared(since_ms, 1, "since action.grace");
    assert_spared(survey.stale_nodes, 1, "does not report");
    assert_spared(survey.live_nodes, 0, "ended");
    assert_spared(survey.paused, true, "debugger");
    assert_spared(survey.blocked, false, "seen hung");
    assert_spared(survey.observed.blocked_ms, 9999, "seen hung");
    assert_spared(survey.observed.quiet_ms, GRACE_MS - 1, "seen hung");
    assert_spared(others_run, true, "another parallel program");
    assert_spared(superseded, true, "later attempt");
    configure("action.command=");
    assert_reason(policy_judge(config, &ripe), "not set");
}

/* Takes over value. */
static const char *judge_with(json_t *object, const char *name, json_t *value)
{
    json_t *before = json_copy(object);
    const char *reason;

    json_object_set_new(object, name, value);
    reason = policy_judge(config, &ripe);
    json_object_clear(object);
    json_object_update(object, before);
    json_decref(before);
    return reason;
}

static void only_a_vouched_job_and_an_open_confirmed_hang(UNUSED void **state)
{
    static const char *const kinds[] = {"crash",
                                        "straggler",
                                        "node_lost",
                                        "job_idle",
                                        "io_stall",
                                        "network_stall",
                                        "checkpoint_incomplete"};

    assert_reason(judge_with(job, "vouched", json_null()), "vouched");
    assert_reason(judge_with(job, "opted_out", json_true()), "opted out");
    assert_reason(judge_with(job, "ended", json_string("then")), "ended");
    assert_non_null(judge_with(incident, "resolved", json_string("then")));
    assert_non_null(
        judge_with(incident, "certainty", json_string("suspected")));
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        assert_reason(judge_with(incident, "kind", json_string(kinds[i])),
                      "action.kinds");
}

static void a_listed_io_stall_must_still_be_one(UNUSED void **state)
{
    configure("action.kinds=IO_Stall");
    assert_reason(policy_judge(config, &ripe), "action.kinds");
    json_object_set_new(incident, "kind", json_string("io_stall"));
    ripe.survey.blocked = false;
    ripe.survey.observed.io_ms = 60000;
    assert_null(policy_judge(config, &ripe));
    assert_spared(survey.observed.io_ms, 59999, "seen hung");
    assert_spared(survey.states, STATE_BIT(COMPUTING), "seen hung");
}

static void exclusions_cover_the_unknown(UNUSED void **state)
{
    assert_null(judge_with(job, "partition", json_null()));
    assert_null(judge_with(job, "user", json_null()));
    configure("action.exclude_partitions=debug, gpu2");
    assert_null(policy_judge(config, &ripe));
    assert_reason(judge_with(job, "partition", json_string("GPU2")), "exclude");
    assert_reason(judge_with(job, "partition", json_null()), "unknown");
    assert_reason(judge_with(job, "partition", json_string("a,b")), "unknown");
    configure("action.exclude_users=adam,svc-*,1002");
    assert_null(policy_judge(config, &ripe));
    assert_reason(judge_with(job, "user", json_string("svc-x")), "exclude_");
    assert_reason(judge_with(job, "uid", json_integer(1002)), "exclude_");
    assert_reason(judge_with(job, "user", json_null()), "unknown");
    assert_reason(judge_with(job, "user", json_string("1001")), "unknown");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_doubt_spares_the_job),
        TEST(only_a_vouched_job_and_an_open_confirmed_hang),
        TEST(a_listed_io_stall_must_still_be_one),
        TEST(exclusions_cover_the_unknown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
