/* Answers from a catalog that has followed the changes, against those from one
 * that is read afresh. */
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/store/database.h"
#include "common/store/history/catalog.h"
#include "common/store/history/history.h"
#include "common/store/retention.h"
#include "common/store/sql.h"
#include "tests/unit/unit.h"

#define JOBS 40

static unsigned short seed[3] = {3};

static int below(int limit)
{
    return (int)(nrand48(seed) % limit);
}

static json_t *any_time(void)
{
    return json_string(
        clock_format(1000 * below(100), (char[CLOCK_TEXT_SIZE]){0}));
}

static json_t *any_name(const char *stem)
{
    return below(4) ? json_sprintf("%s%d", stem, below(3)) : NULL;
}

/* A new job, or one that has been stored before. */
static void put_any(struct store *store)
{
    static int incident_count;
    int id = below(JOBS);
    json_t *incident =
        below(3) ? NULL
                 : json_pack("{si ss ss so* so s[o*]}", "id", ++incident_count,
                             "kind", "crash", "certainty", "confirmed",
                             "signature", any_name("a"), "detected", any_time(),
                             "culprit_nodes", any_name("n"));
    json_t *report = json_pack(
        "{s{ss so si si so so* so* s[so*]} s[{so so* so*}] s[o*]}", "job",
        "cluster", "main", "id", json_sprintf("%d", id), "uid", id % 2,
        "attempt", 0, "started", any_time(), "ended",
        below(4) ? any_time() : NULL, "command", any_name("run"), "nodes",
        "login", any_name("n"), "worlds", "world", json_sprintf("%d", below(2)),
        "executable", below(2) ? any_name("/app") : NULL, "mpi_library",
        any_name("mpi"), "incidents", incident);

    assert_int_equal(store_put(store, report, NULL), 0);
    json_decref(report);
}

static json_t *ask_all(struct store *store)
{
    return xcheck(json_pack("[oooo]", history_jobs(store, NULL, JOBS / 4, NULL),
                            history_incidents(store, NULL, NULL),
                            history_signatures(store, NULL, NULL),
                            history_nodes(store, NULL, NULL)));
}

static void assert_up_to_date(struct store *store)
{
    json_t *followed = ask_all(store);
    struct catalog *kept = store->catalog;
    json_t *fresh;

    store->catalog = NULL;
    fresh = ask_all(store);
    catalog_destroy(store->catalog);
    store->catalog = kept;
    assert_true(json_equal(followed, fresh));
    json_decref(followed);
    json_decref(fresh);
}

static void it_follows_writes_and_deletions(void **state UNUSED)
{
    struct store *store = store_open_memory(NULL);
    const struct retention limits = {1, INT64_MAX};

    for (int round = 0; round < 150; round++) {
        for (int i = below(4); i > 0; i--)
            put_any(store);
        if (below(10) == 0)
            assert_true(
                retention_step(store, &limits, 1000 * below(100), NULL) >= 0);
        assert_up_to_date(store);
    }
    store_close(store);
}

static void it_starts_over_once_the_changes_are_forgotten(void **state UNUSED)
{
    struct store *store = store_open_memory(NULL);
    struct sql *sql;

    put_any(store);
    assert_up_to_date(store);
    for (int i = 0; i < JOBS; i++)
        put_any(store);
    sql = sql_begin(store);
    sql_rows(sql,
             "WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n"
             " LIMIT 50000) INSERT INTO job_changes (job) SELECT 1 FROM n",
             "[]");
    assert_int_equal(
        sql_number(sql_row(sql, "SELECT count(*) AS n FROM job_changes", "[]"),
                   "n"),
        50000);
    assert_non_null(sql_end(sql, NULL, NULL));
    assert_up_to_date(store);
    store_close(store);
}

/* With no executable it crashes, and with one it ends well. */
static void put_launch(struct store *store, int uid, const char *executable)
{
    json_t *incident =
        executable ? NULL
                   : json_pack("{si ss ss ss so}", "id", uid, "kind", "crash",
                               "certainty", "confirmed", "signature", "a",
                               "detected", any_time());
    json_t *report = json_pack(
        "{s{ss ss si si so ss} s[{ss ss*}] s[o*]}", "job", "cluster", "main",
        "id", executable ? "good" : "bad", "uid", uid, "attempt", 0, "started",
        any_time(), "command", "run", "worlds", "world", "0", "executable",
        executable, "incidents", incident);

    assert_int_equal(store_put(store, report, NULL), 0);
    json_decref(report);
}

static void a_troubled_run_borrows_only_its_owners_program(void **state UNUSED)
{
    struct store *store = store_open_memory(NULL);
    json_t *filter = json_pack("{ss}", "executable", "/app");
    json_t *page;
    json_t *rows;

    put_launch(store, 1, NULL);
    put_launch(store, 2, NULL);
    put_launch(store, 2, "/app");
    page = history_incidents(store, filter, NULL);
    rows = json_object_get(page, "incidents");
    assert_int_equal(json_array_size(rows), 1);
    assert_int_equal(sql_number(json_array_get(rows, 0), "uid"), 2);
    json_decref(page);
    json_decref(filter);
    store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_follows_writes_and_deletions),
        cmocka_unit_test(it_starts_over_once_the_changes_are_forgotten),
        cmocka_unit_test(a_troubled_run_borrows_only_its_owners_program),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
