#include <dirent.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/arena.h"
#include "common/store/database.h"
#include "common/store/history/history.h"
#include "common/store/sql.h"
#include "tests/unit/unit.h"

#define FIXTURE_1 SOURCE_DIR "/tests/unit/common/store-v1.sql"
#define FIXTURE_2 SOURCE_DIR "/tests/unit/common/store-v2.sql"

struct bench {
    struct arena *arena;
    char *home;
    char *archive;
    struct store *store;
    struct error err;
};

static char *path_of(struct bench *bench, const char *name)
{
    return arena_printf(bench->arena, "%s/%s", bench->home, name);
}

static int set_up(void **state)
{
    struct bench *bench = xcalloc(1, sizeof(*bench));

    bench->arena = arena_create();
    bench->home = mkdtemp(arena_strdup(bench->arena, "/tmp/test_store.XXXXXX"));
    bench->archive = path_of(bench, "a?b#c%41 d.db");
    bench->store = store_open(path_of(bench, "live.db"), NULL);
    *state = bench;
    return bench->store ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status UNUSED,
                        int type UNUSED, struct FTW *place UNUSED)
{
    return remove(path);
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    store_close(bench->store);
    nftw(bench->home, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_destroy(bench->arena);
    free(bench);
    return 0;
}

static json_t *make_report(const char *id, const char *started, int incident,
                           const char *kind)
{
    return xcheck(json_pack(
        "{si s{ss ss si si ss} s[{si ss* ss}] s[{ss}] s[s] s[{ss si}] s[{ss}]}",
        "format", 1, "job", "cluster", "main", "id", id, "uid", 1000, "attempt",
        0, "started", started, "incidents", "id", incident, "kind", kind,
        "certainty", "confirmed", "worlds", "world", "w", "notices",
        "it's \"text\"", "checkpoints", "pattern", "/a/state.*", "files", 2,
        "timeline", "event", "death"));
}

/* Takes over report. */
static int put(struct bench *bench, json_t *report)
{
    int rc = store_put(bench->store, report, &bench->err);

    json_decref(report);
    return rc;
}

static void assert_jobs(struct store *store, const char *serials)
{
    json_t *jobs = store_list_jobs(store, NULL);
    char *text = json_dumps(jobs, JSON_COMPACT);

    assert_string_equal(text, serials);
    free(text);
    json_decref(jobs);
}

static void a_report_comes_back_from_an_archive(void **state)
{
    struct bench *bench = *state;
    json_t *report = make_report("'; DROP TABLE jobs; --",
                                 "2026-03-01T10:00:02.120Z", 1, "x");
    char *path = path_of(bench, "new/deep/a?b#c%41 d.db");
    struct store *archive;
    struct stat status;
    json_t *read;

    assert_int_equal(store_put(bench->store, report, NULL), 0);
    assert_int_equal(store_write_archive(bench->store, path, NULL), 0);
    assert_int_equal(stat(path_of(bench, "new"), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
    archive = store_open_archive(path, NULL);
    assert_non_null(archive);
    read = store_get_report(archive, 1, NULL);
    assert_true(json_equal(read, report));
    assert_null(store_get_report(archive, 2, &bench->err));
    assert_string_equal(bench->err.text, "the database has no job 2");
    json_decref(read);
    json_decref(report);
    store_close(archive);
}

static void later_reports_add_and_replace(void **state)
{
    static const char late[] = "2026-03-02T00:00:00.000Z";
    struct bench *bench = *state;
    const char *kinds[2] = {0};
    json_t *read;

    put(bench, make_report("a", late, 1, "rank_stuck"));
    put(bench, make_report("b", "2026-03-01T00:00:00.000Z", 2, "job_idle"));
    put(bench, make_report("a", late, 3, "deadlock"));
    put(bench, make_report("a", late, 1, "rank_lost"));
    assert_jobs(bench->store, "[1,2]");
    read = store_get_report(bench->store, 1, NULL);
    assert_int_equal(json_unpack(read, "{s[{ss}{ss}!] s[{}!]}", "incidents",
                                 "kind", &kinds[0], "kind", &kinds[1],
                                 "worlds"),
                     0);
    assert_string_equal(kinds[0], "rank_lost");
    assert_string_equal(kinds[1], "deadlock");
    json_decref(read);
}

static void a_failed_put_changes_nothing(void **state)
{
    struct bench *bench = *state;

    assert_int_equal(put(bench, make_report("a", "", 1, NULL)), -1);
    assert_non_null(strstr(bench->err.text, "incidents.kind"));
    assert_jobs(bench->store, "[]");
    assert_int_equal(put(bench, make_report("a", "", 1, "deadlock")), 0);
}

static int count_files(const char *directory)
{
    DIR *stream = xcheck(opendir(directory));
    int count = 0;

    while (readdir(stream))
        count++;
    closedir(stream);
    return count;
}

/* Fails the first page's write, then the second's, until none fails. */
static void a_failed_copy_keeps_the_old_archive(void **state)
{
    struct bench *bench = *state;
    struct rlimit usual;
    int failures = 0;
    int files;

    assert_int_equal(store_write_archive(bench->store, bench->archive, NULL),
                     0);
    files = count_files(bench->home);
    put(bench, make_report("a", "", 1, "deadlock"));
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    for (int rc = -1; rc < 0; failures += rc < 0) {
        struct rlimit limit = {(rlim_t)failures * 4096, usual.rlim_max};
        struct store *archive;

        assert_true(failures < 100);
        setrlimit(RLIMIT_FSIZE, &limit);
        rc = store_write_archive(bench->store, bench->archive, NULL);
        setrlimit(RLIMIT_FSIZE, &usual);
        archive = store_open_archive(bench->archive, NULL);
        assert_non_null(archive);
        assert_jobs(archive, rc < 0 ? "[]" : "[1]");
        store_close(archive);
        assert_int_equal(count_files(bench->home), files);
    }
    assert_true(failures > 1);
}

static void assert_refused(struct bench *bench, const char *path,
                           const char *cause)
{
    assert_null(store_open_archive(path, &bench->err));
    assert_non_null(strstr(bench->err.text, path));
    if (!strstr(bench->err.text, cause))
        fail_msg("\"%s\" lacks \"%s\"", bench->err.text, cause);
}

static void run_sql(const char *path, const char *sql)
{
    sqlite3 *db = NULL;

    assert_int_equal(database_connect(path, "mode=rwc", &db, NULL), 0);
    assert_int_equal(database_run(db, sql, NULL), 0);
    sqlite3_close(db);
}

static void other_files_are_refused_with_the_cause(void **state)
{
    struct bench *bench = *state;
    char *foreign = path_of(bench, "foreign.db");

    assert_refused(bench, bench->archive, "No such file");
    assert_refused(bench, bench->home, "not a regular file");
    assert_refused(bench, FIXTURE_1, "not a database");
    run_sql(foreign, "CREATE TABLE jobs (x)");
    assert_refused(bench, foreign, "not a jobpulse database");
    store_write_archive(bench->store, bench->archive, NULL);
    run_sql(bench->archive, "PRAGMA user_version = 9999");
    assert_refused(bench, bench->archive, "a newer jobpulse");
    assert_null(store_open(bench->archive, &bench->err));
    assert_non_null(strstr(bench->err.text, "a newer jobpulse"));
    assert_int_equal(truncate(bench->archive, 5000), 0);
    assert_refused(bench, bench->archive, "malformed");
    assert_int_equal(truncate(bench->archive, 0), 0);
    assert_refused(bench, bench->archive, "empty");
}

static void a_damaged_record_is_an_error(void **state)
{
    struct bench *bench = *state;

    put(bench, make_report("a", "", 1, "deadlock"));
    run_sql(path_of(bench, "live.db"), "UPDATE incidents SET body = '{\"id'");
    assert_null(store_get_report(bench->store, 1, &bench->err));
    assert_non_null(strstr(bench->err.text, "damaged"));
}

static void write_version(int version, const char *path)
{
    FILE *file = fopen(version == 1 ? FIXTURE_1 : FIXTURE_2, "r");
    char *sql = NULL;
    size_t size = 0;

    assert_non_null(file);
    assert_true(getdelim(&sql, &size, '\0', file) > 0);
    fclose(file);
    run_sql(path, sql);
    free(sql);
}

static int version_of(const char *path)
{
    sqlite3 *db = NULL;
    int version = 0;

    assert_int_equal(database_connect(path, "mode=ro", &db, NULL), 0);
    assert_int_equal(database_check(db, &version, NULL), 0);
    sqlite3_close(db);
    return version;
}

static size_t count_found(struct store *store)
{
    json_t *serials = xcheck(history_jobs(store, NULL, 10, NULL));
    size_t count = json_array_size(serials);

    json_decref(serials);
    return count;
}

/* Closes store. */
static void assert_holds_version(int version, struct store *store)
{
    const char *texts[3] = {0};
    struct sql *sql;
    json_t *read;

    assert_non_null(store);
    read = store_get_report(store, 1, NULL);
    assert_int_equal(json_unpack(read, "{s{ss} s[{ss}!] s[{ss}!]}", "job",
                                 "command", &texts[0], "incidents", "kind",
                                 &texts[1], "worlds", "seen_ranks", &texts[2]),
                     0);
    assert_string_equal(texts[0], "mpirun ./app");
    assert_string_equal(texts[1], "deadlock");
    assert_string_equal(texts[2], "0-1");
    json_decref(read);
    sql = sql_begin(store);
    assert_int_equal(sql_row(sql, "SELECT job FROM activity", "[]") != NULL,
                     version >= 2);
    assert_non_null(sql_end(sql, NULL, NULL));
    assert_int_equal(count_found(store), 1);
    read = make_report("new", "", 2, "crash");
    assert_int_equal(store_put(store, read, NULL), 0);
    json_decref(read);
    assert_int_equal(count_found(store), 2);
    assert_int_equal(
        database_run(store->db, "DELETE FROM jobs WHERE serial = 2", NULL), 0);
    assert_int_equal(count_found(store), 1);
    store_close(store);
}

static void old_archives_are_read_and_left_alone(void **state)
{
    struct bench *bench = *state;

    for (int version = 1; version <= 2; version++) {
        write_version(version, bench->archive);
        assert_holds_version(version, store_open_archive(bench->archive, NULL));
        assert_int_equal(version_of(bench->archive), version);
        unlink(bench->archive);
    }
}

static void old_databases_are_migrated_whole(void **state)
{
    struct bench *bench = *state;

    for (int version = 1; version <= 2; version++) {
        char *path = path_of(bench, version == 1 ? "v1.db" : "v2.db");

        write_version(version, path);
        assert_holds_version(version, store_open(path, NULL));
        assert_int_equal(version_of(path), 3);
        assert_holds_version(version, store_open(path, NULL));
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_report_comes_back_from_an_archive),
        TEST(later_reports_add_and_replace),
        TEST(a_failed_put_changes_nothing),
        TEST(a_failed_copy_keeps_the_old_archive),
        TEST(other_files_are_refused_with_the_cause),
        TEST(a_damaged_record_is_an_error),
        TEST(old_archives_are_read_and_left_alone),
        TEST(old_databases_are_migrated_whole),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
