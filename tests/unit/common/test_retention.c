/* Years of a store's life, with time as an argument. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/arena.h"
#include "common/base/clock.h"
#include "common/store/database.h"
#include "common/store/retention.h"
#include "tests/unit/unit.h"

#define DAY_MS INT64_C(86400000)
#define START_MS (20000 * DAY_MS) /* 2024-10-04 */
#define MIB (1 << 20)

struct bench {
    struct arena *arena;
    char *home;
    char *path;
    struct store *store;
    struct retention limits;
    int64_t now_ms;
    int jobs;
    char bulk[20000]; /* each job's command */
};

static int set_up(void **state)
{
    struct bench *bench = *state = xcalloc(1, sizeof(*bench));

    bench->arena = arena_create();
    bench->home = mkdtemp(arena_strdup(bench->arena, "/tmp/retention.XXXXXX"));
    bench->path = arena_printf(bench->arena, "%s/db", bench->home);
    bench->store = store_open(bench->path, NULL);
    bench->limits = (struct retention){30 * DAY_MS, INT64_MAX};
    bench->now_ms = START_MS;
    return database_run(bench->store->db, "PRAGMA synchronous = OFF", NULL);
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    store_close(bench->store);
    unlink(bench->path);
    rmdir(bench->home);
    arena_destroy(bench->arena);
    free(bench);
    return 0;
}

/* With a signature, its 4 ranks hang for 10 s, in an incident of the job's
 * number. */
static void add_job(struct bench *bench, bool ended, const char *signature)
{
    char now[CLOCK_TEXT_SIZE];
    json_t *report = xcheck(
        json_pack("{s{ss ss si si ss ss? ss} s[] s[{ss}]}", "job", "cluster",
                  "main", "id", arena_printf(bench->arena, "%d", ++bench->jobs),
                  "uid", 1, "attempt", 0, "started",
                  clock_format(bench->now_ms, now), "ended", ended ? now : NULL,
                  "command", bench->bulk, "incidents", "worlds", "world", "w"));

    if (signature)
        json_array_append_new(json_object_get(report, "incidents"),
                              json_pack("{si ss ss ss ss si si}", "id",
                                        bench->jobs, "kind", "deadlock",
                                        "certainty", "confirmed", "signature",
                                        signature, "detected", now, "size", 4,
                                        "stalled_seconds", 10));
    assert_int_equal(store_put(bench->store, report, NULL), 0);
    json_decref(report);
}

static int step(struct bench *bench)
{
    struct error err;
    int rc = retention_step(bench->store, &bench->limits, bench->now_ms, &err);

    if (rc < 0)
        fail_msg("%s", err.text);
    return rc;
}

static void pass(struct bench *bench, int64_t length_ms)
{
    bench->now_ms += length_ms;
    for (int steps = 0; step(bench); steps++)
        assert_true(steps < 100);
}

/* The first row, with spaces between its columns. */
static const char *row(struct bench *bench, const char *sql)
{
    sqlite3_stmt *stmt = NULL;
    const char *text = "";

    sqlite3_prepare_v2(bench->store->db, sql, -1, &stmt, NULL);
    assert_int_equal(sqlite3_step(stmt), SQLITE_ROW);
    for (int i = 0; i < sqlite3_column_count(stmt); i++)
        text = arena_printf(bench->arena, "%s%s%s", text, i ? " " : "",
                            (const char *)sqlite3_column_text(stmt, i));
    sqlite3_finalize(stmt);
    return text;
}

static int64_t bytes_on_disk(struct bench *bench)
{
    struct stat file, log;

    assert_int_equal(stat(bench->path, &file), 0);
    assert_int_equal(
        stat(arena_printf(bench->arena, "%s-wal", bench->path), &log), 0);
    return file.st_size + log.st_size;
}

static void ended_jobs_become_totals_at_their_age(void **state)
{
    struct bench *bench = *state;

    add_job(bench, false, "running");
    add_job(bench, true, NULL);
    add_job(bench, true, "abc");
    add_job(bench, true, "abc");
    pass(bench, 30 * DAY_MS - 1);
    assert_string_equal(row(bench, "SELECT count(*) FROM jobs"), "4");
    pass(bench, 1);
    assert_string_equal(row(bench, "SELECT count(*), id FROM jobs"), "1 1");
    assert_string_equal(row(bench, "SELECT count(*) FROM worlds"), "1");
    assert_string_equal(row(bench, "SELECT * FROM daily_jobs"),
                        "2024-10-04 3 2");
    assert_string_equal(row(bench, "SELECT count(*), * FROM daily_incidents"),
                        "1 2024-10-04 deadlock abc 2 80");
    assert_int_equal(store_last_incident_id(bench->store, NULL), 4);
    add_job(bench, true, "abc");
    assert_int_equal(store_last_incident_id(bench->store, NULL), 5);
}

static void steps_and_totals_are_bounded(void **state)
{
    struct bench *bench = *state;

    for (int i = 0; i < 80; i++)
        add_job(bench, true, arena_printf(bench->arena, "%d", i % 40));
    bench->now_ms += 30 * DAY_MS;
    assert_int_equal(step(bench), 1);
    assert_string_equal(row(bench, "SELECT count(*) FROM jobs"), "30");
    pass(bench, (RETENTION_TOTALS_DAYS - 31) * DAY_MS);
    assert_string_equal(row(bench, "SELECT count(*), sum(incidents),"
                                   " max(incidents) FROM daily_incidents"),
                        "33 80 16");
    pass(bench, DAY_MS);
    assert_string_equal(row(bench, "SELECT count(*) FROM daily_incidents"),
                        "0");
    assert_string_equal(row(bench, "SELECT count(*) FROM daily_jobs"), "0");
}

static void the_files_level_off_and_shrink(void **state)
{
    struct bench *bench = *state;

    memset(bench->bulk, 'x', sizeof(bench->bulk) - 1);
    bench->limits.max_bytes = MIB;
    for (int day = 0; day < 10; day++) {
        for (int i = 0; i < (day == 5 ? 300 : 60); i++)
            add_job(bench, true, "abc");
        pass(bench, DAY_MS);
        assert_in_range(bytes_on_disk(bench), MIB * 9 / 10, MIB);
    }
    assert_string_equal(
        row(bench, "SELECT count(*) + (SELECT sum(jobs) FROM daily_jobs),"
                   " max(serial) - min(serial) + 1 = count(*) FROM jobs"),
        "840 1");
    pass(bench, 30 * DAY_MS);
    assert_in_range(bytes_on_disk(bench), 1, MIB / 4);
}

static void running_jobs_and_undelivered_alerts_stay(void **state)
{
    struct bench *bench = *state;

    add_job(bench, false, "abc");
    add_job(bench, true, "abc");
    assert_int_equal(
        database_run(
            bench->store->db,
            "INSERT INTO alerts (endpoint, topic, id, opened, subject, one_off)"
            " VALUES ('e', 't', 'i', '', '', 0);"
            "INSERT INTO alert_members VALUES (2, 'e', 1);"
            "INSERT INTO outbox (endpoint, topic, alert, opens, queued_ms, "
            "body)"
            " VALUES ('e', 't', 1, 1, 0, '{}')",
            NULL),
        0);
    bench->limits.max_bytes = 1;
    pass(bench, 1000 * DAY_MS);
    assert_string_equal(row(bench, "SELECT count(*) FROM incidents"), "1");
    assert_string_equal(row(bench, "SELECT count(*) FROM outbox"), "1");
}

static void a_snapshot_is_of_one_moment_and_holds_up_nothing(void **state)
{
    struct bench *bench = *state;
    char *path = arena_printf(bench->arena, "%s/copy", bench->home);
    struct store *snapshot;
    json_t *serials;

    add_job(bench, true, "abc");
    snapshot = store_open_snapshot(bench->path, NULL);
    assert_non_null(snapshot);
    add_job(bench, true, "abc");
    pass(bench, 30 * DAY_MS);
    assert_string_equal(row(bench, "SELECT count(*) FROM jobs"), "0");
    assert_int_equal(store_write_archive(snapshot, path, NULL), 0);
    store_close(snapshot);
    snapshot = store_open(path, NULL);
    serials = store_list_jobs(snapshot, NULL);
    assert_int_equal(json_array_size(serials), 1);
    json_decref(serials);
    store_close(snapshot);
    unlink(path);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(ended_jobs_become_totals_at_their_age),
        TEST(steps_and_totals_are_bounded),
        TEST(the_files_level_off_and_shrink),
        TEST(running_jobs_and_undelivered_alerts_stay),
        TEST(a_snapshot_is_of_one_moment_and_holds_up_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
