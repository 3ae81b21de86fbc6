#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/report/render.h"
#include "daemon/actions/audit.h"
#include "daemon/recorder.h"

#define HOUR_MS INT64_C(3600000)

static char directory[] = "/tmp/jobpulse-audit-XXXXXX";
static char *path;
static struct store *store;
static json_t *result;
static int64_t wall_ms;

static int set_up(UNUSED void **state)
{
    store = store_open(path, NULL);
    wall_ms = 1000 * HOUR_MS;
    return store ? 0 : -1;
}

static int tear_down(UNUSED void **state)
{
    store_close(store);
    return unlink(path);
}

struct hang {
    int incident;
    const char *job;
    int attempt;
};

/* Each job's uid is its id. */
static struct hang stored_as(struct hang hang, const char *certainty,
                             const char *groups)
{
    json_t *report = json_pack(
        "{s{ss ss si si} s[{si ss ss so}]}", "job", "cluster", "c", "id",
        hang.job, "uid", (int)strtol(hang.job, NULL, 10), "attempt",
        hang.attempt, "incidents", "id", hang.incident, "kind", "deadlock",
        "certainty", certainty, "groups", json_loads(groups, 0, NULL));

    assert_int_equal(store_put(store, report, NULL), 0);
    json_decref(report);
    return hang;
}

static struct hang stored(int incident, const char *job, int attempt)
{
    return stored_as((struct hang){incident, job, attempt}, "confirmed",
                     "[{\"frames\": [{}]}]");
}

/* With limits of two for a job and three in an hour. Returns "won". */
static bool perform(recorder_task_fn *task, struct hang hang,
                    const char *outcome)
{
    char time[CLOCK_TEXT_SIZE];
    json_t *argument = json_pack(
        "{si si s{ss si ss ss si si ss s[s]}}", "per_job", 2, "per_hour", 3,
        "entry", "time", clock_format(wall_ms, time), "incident", hang.incident,
        "cluster", "c", "job", hang.job, "uid", (int)strtol(hang.job, NULL, 10),
        "attempt", hang.attempt, "outcome", outcome, "command", "secret");

    json_decref(result);
    result = task(store, argument, NULL);
    json_decref(argument);
    return field_flag(result, "won");
}

static bool claim(struct hang hang)
{
    return perform(audit_claim, hang, "started");
}

static void assert_entry(const char *member, const char *part)
{
    const char *text = json_string_value(
        json_object_get(json_object_get(result, "entry"), member));

    if (!text || !strstr(text, part))
        fail_msg("%s lacks '%s'", json_dumps(result, 0), part);
}

static void an_incident_is_won_once_across_restarts(UNUSED void **state)
{
    struct hang hang = stored(1, "7", 0);

    assert_false(perform(audit_note, hang, "skipped"));
    assert_true(claim(hang));
    assert_false(claim(hang));
    store_close(store);
    store = store_open(path, NULL);
    assert_int_equal(audit_recover(store, NULL), 0);
    assert_false(perform(audit_note, hang, "skipped"));
    assert_false(claim(stored(1, "7", 0)));
    assert_entry("outcome", "unknown");
}

static void the_store_must_bear_the_incident_out(UNUSED void **state)
{
    assert_false(claim((struct hang){1, "7", 0}));
    assert_null(result);
    assert_false(claim(stored_as((struct hang){1, "7", 0}, "suspected",
                                 "[{\"frames\": [{}]}]")));
    assert_false(claim(stored_as((struct hang){2, "8", 0}, "confirmed",
                                 "[{\"frames\": []}]")));
    assert_entry("reason", "stacks");
    stored(3, "9", 2);
    assert_false(claim(stored(4, "9", 0)));
    assert_entry("reason", "later attempt");
}

static void limits_hold_for_good(UNUSED void **state)
{
    assert_true(claim(stored(1, "7", 0)));
    assert_false(claim(stored(2, "7", 0)));
    assert_entry("reason", "this attempt");
    assert_true(claim(stored(3, "7", 1)));
    assert_false(claim(stored(4, "7", 2)));
    assert_entry("reason", "max_per_job");
    assert_true(claim(stored(5, "8", 0)));
    wall_ms += HOUR_MS - 1;
    assert_false(claim(stored(6, "9", 0)));
    assert_entry("reason", "max_per_hour");
    wall_ms++;
    assert_false(claim(stored(6, "9", 0)));
    assert_true(claim(stored(7, "10", 0)));
}

static void dry_runs_use_up_only_dry_runs(UNUSED void **state)
{
    for (int i = 0; i < 3; i++)
        assert_int_equal(perform(audit_claim, stored(i + 1, "7", i), "dry_run"),
                         i < 2);
    assert_true(claim(stored(4, "7", 3)));
}

/* Takes over argument. */
static const json_t *list(json_t *argument)
{
    json_decref(result);
    result = audit_list(store, argument, NULL);
    json_decref(argument);
    return json_object_get(result, "actions");
}

static void users_see_their_own_without_the_command(UNUSED void **state)
{
    const json_t *all;

    claim(stored(1, "7", 0));
    claim(stored(2, "8", 0));
    all = list(json_pack("{si sb}", "uid", 7, "admin", false));
    assert_int_equal(json_array_size(all), 1);
    assert_true(field_is(json_array_get(all, 0), "job", "7"));
    assert_null(json_object_get(json_array_get(all, 0), "command"));
    all = list(json_pack("{si sb ss}", "uid", 7, "admin", false, "job", "8"));
    assert_int_equal(json_array_size(all), 0);
    all = list(json_pack("{si sb}", "uid", 0, "admin", true));
    assert_int_equal(json_array_size(all), 2);
    assert_true(field_is(json_array_get(all, 0), "job", "8"));
    assert_non_null(json_object_get(json_array_get(all, 0), "command"));
    assert_null(list(json_pack("{si}", "limit", -1)));
}

static void the_report_tells_of_it(UNUSED void **state)
{
    struct hang hang = stored(1, "7", 0);
    char text[4096] = "";
    FILE *out = fmemopen(text, sizeof(text) - 1, "w");
    json_t *report;

    claim(hang);
    perform(audit_finish, hang, "succeeded");
    report = store_get_report(store, 1, NULL);
    render_report(out, report, &(struct render_style){.columns = 80});
    fclose(out);
    assert_non_null(strstr(text, "started at 16:00 UTC, and succeeded."));
    assert_null(json_object_get(
        json_array_get(json_object_get(report, "actions"), 0), "command"));
    json_decref(report);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_incident_is_won_once_across_restarts),
        TEST(the_store_must_bear_the_incident_out),
        TEST(limits_hold_for_good),
        TEST(dry_runs_use_up_only_dry_runs),
        TEST(users_see_their_own_without_the_command),
        TEST(the_report_tells_of_it),
    };
    int failures;

    path = xasprintf("%s/db", (char *)xcheck(mkdtemp(directory)));
    failures = cmocka_run_group_tests(tests, NULL, NULL);
    rmdir(directory);
    return failures;
}
