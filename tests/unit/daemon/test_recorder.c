#include <poll.h>
#include <semaphore.h>
#include <stdlib.h>

#include "common/store/database.h"
#include "daemon/recorder.h"
#include "daemon/scratch.h"
#include "tests/unit/unit.h"

#define JOBS 40

struct bench;

struct outcome {
    struct bench *bench;
    char id[16];
    bool stored;
};

struct bench {
    char *home;
    struct recorder *recorder;
    struct store *reader; /* sees only what is committed */
    _Atomic int commits;
    int refusals; /* so many commits fail, from the first */
    struct outcome outcomes[JOBS];
    int done;
};

static sem_t gate;

static int on_commit(void *owner)
{
    struct bench *bench = owner;

    return bench->commits++ < bench->refusals;
}

static int set_up(void **state)
{
    struct bench *bench = xcalloc(1, sizeof(*bench));
    struct store *writer;
    char *path;

    bench->home = xcheck(scratch_create(NULL));
    path = xasprintf("%s/live.db", bench->home);
    writer = xcheck(store_open(path, NULL));
    bench->reader = xcheck(store_open(path, NULL));
    free(path);
    sqlite3_commit_hook(writer->db, on_commit, bench);
    bench->recorder = recorder_create_on(writer, NULL);
    *state = bench;
    return sem_init(&gate, 0, 0);
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    store_close(bench->reader);
    recorder_destroy(bench->recorder, 60000);
    scratch_remove(bench->home);
    free(bench->home);
    free(bench);
    return sem_destroy(&gate);
}

static json_t *await_gate(struct store *store UNUSED,
                          const json_t *argument UNUSED,
                          struct error *err UNUSED)
{
    sem_wait(&gate);
    return json_null();
}

static void on_done(void *owner, const json_t *result,
                    const char *failure UNUSED)
{
    struct outcome *outcome = owner;
    struct bench *bench = outcome->bench;

    assert_ptr_equal(outcome, &bench->outcomes[bench->done++]);
    outcome->stored = result != NULL;
    assert_int_equal(
        store_find_job(bench->reader, "main", outcome->id, 7, 0, NULL) > 0,
        outcome->stored);
}

/* All wait before the first is written. The report of job malformed fails
 * after its first row. */
static void put_all(struct bench *bench, int malformed)
{
    recorder_do(bench->recorder, await_gate, NULL, NULL, NULL);
    for (int i = 0; i < JOBS; i++) {
        struct outcome *outcome = &bench->outcomes[i];
        json_t *report;

        outcome->bench = bench;
        snprintf(outcome->id, sizeof(outcome->id), "%d", i);
        report = json_pack("{s{ss ss si si} s[{ss*}]}", "job", "cluster",
                           "main", "id", outcome->id, "uid", 7, "attempt", 0,
                           "worlds", "world", i == malformed ? NULL : "w");
        recorder_put_and(bench->recorder, report, NULL, NULL, on_done, outcome);
        recorder_do(bench->recorder, NULL, NULL, NULL, NULL);
        json_decref(report);
    }
    sem_post(&gate);
    while (bench->done < JOBS) {
        struct pollfd news = {recorder_fd(bench->recorder), POLLIN, 0};

        assert_int_equal(poll(&news, 1, 60000), 1);
        recorder_poll(bench->recorder);
    }
    for (int i = 0; i < JOBS; i++)
        assert_int_equal(bench->outcomes[i].stored, i != malformed);
    assert_int_equal(recorder_losses(bench->recorder), malformed >= 0);
}

static void waiting_reports_share_a_commit(void **state)
{
    struct bench *bench = *state;

    put_all(bench, -1);
    assert_int_equal(bench->commits, 1);
}

static void a_malformed_report_fails_alone(void **state)
{
    put_all(*state, JOBS / 2);
}

static void a_failed_commit_acknowledges_nothing_and_loses_nothing(void **state)
{
    struct bench *bench = *state;

    bench->refusals = 1;
    put_all(bench, -1);
    assert_int_equal(bench->commits, 1 + JOBS);
}

int main(void)
{
#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(waiting_reports_share_a_commit),
        TEST(a_malformed_report_fails_alone),
        TEST(a_failed_commit_acknowledges_nothing_and_loses_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
