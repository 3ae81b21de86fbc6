/* Fills a database on a virtual clock, under the default retention, and asks it
 * questions. Prints the figures as JSON. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/config/config.h"
#include "common/store/history/history.h"
#include "common/store/retention.h"
#include "common/store/sql.h"
#include "tests/bench/database/workload.h"

#define DAY_MS INT64_C(86400000)
#define START_MS INT64_C(1767225600000)

enum {
    GROUP = 250, /* jobs between two rounds of retention, at the most */
    REPEATS = 200,
    PAGE = 100,
};

struct bench {
    const char *path;
    struct store *store;
    struct workload *workload;
    struct retention limits;
    int64_t now_ms;
    int64_t gap_ms; /* between two jobs */
    int64_t peak_bytes;
    json_t *steps_ms;
    struct error err;
};

static void check(struct bench *bench, bool succeeded)
{
    if (succeeded)
        return;
    log_error("%s", bench->err.text);
    exit(EXIT_FAILURE);
}

static void note_size(struct bench *bench)
{
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    int64_t bytes = 0;

    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *path = xasprintf("%s%s", bench->path, suffixes[i]);
        struct stat status;

        bytes += stat(path, &status) == 0 ? status.st_size : 0;
        free(path);
    }
    if (bytes > bench->peak_bytes)
        bench->peak_bytes = bytes;
}

static void put_jobs(struct bench *bench, int count)
{
    int rc = store_begin_group(bench->store, &bench->err);

    for (int i = 0; i < count && rc == 0; i++) {
        json_t *report;

        bench->now_ms += bench->gap_ms;
        report = workload_next(bench->workload, bench->now_ms);
        rc = store_put(bench->store, report, &bench->err);
        json_decref(report);
    }
    check(bench, store_end_group(bench->store, rc, &bench->err) == 0);
    note_size(bench);
}

static void prune(struct bench *bench)
{
    for (int more = 1; more;) {
        int64_t began_ms = clock_now_ms();

        more = retention_step(bench->store, &bench->limits, bench->now_ms,
                              &bench->err);
        check(bench, more >= 0);
        json_array_append_new(bench->steps_ms,
                              json_integer(clock_now_ms() - began_ms));
        note_size(bench);
    }
}

/* Returns each day's largest size. */
static json_t *fill(struct bench *bench, int jobs_a_day, int days)
{
    json_t *sizes = json_array();

    for (int day = 0; day < days; day++) {
        bench->peak_bytes = 0;
        for (int left = jobs_a_day; left > 0; left -= GROUP) {
            put_jobs(bench, left < GROUP ? left : GROUP);
            prune(bench);
        }
        json_array_append_new(sizes, json_integer(bench->peak_bytes));
    }
    return sizes;
}

static json_t *count_rows(struct bench *bench)
{
    struct sql *sql = sql_begin(bench->store);
    json_t *row =
        sql_row(sql,
                "SELECT (SELECT count(*) FROM jobs) AS jobs,"
                " (SELECT count(*) FROM incidents) AS incidents,"
                " (SELECT coalesce(sum(jobs), 0) FROM daily_jobs) AS expired,"
                " page_count * page_size AS bytes"
                " FROM pragma_page_count, pragma_page_size",
                "[]");

    row = sql_end(sql, row, &bench->err);
    check(bench, row != NULL);
    return row;
}

/* As the daemon does: the list, and then each report. */
static json_t *latest_jobs(struct store *store, const json_t *arguments,
                           struct error *err)
{
    json_t *serials = history_jobs(store, arguments, PAGE, err);

    for (size_t i = 0; i < json_array_size(serials); i++) {
        int64_t serial = json_integer_value(json_array_get(serials, i));

        if (json_array_set_new(serials, i,
                               store_get_report(store, serial, err))) {
            json_decref(serials);
            return NULL;
        }
    }
    return serials ? json_pack("{so}", "jobs", serials) : NULL;
}

static const struct question {
    const char *label;
    history_fn *answer;
    const char *list;
    const char *key; /* of the filter, or NULL */
    const char *value;
} questions[] = {
    {"the latest jobs", latest_jobs, "jobs", NULL, NULL},
    {"the jobs on one node", latest_jobs, "jobs", "node", "n04711"},
    {"the jobs of a program that never ran", latest_jobs, "jobs", "executable",
     "none"},
    {"the latest incidents", history_incidents, "incidents", NULL, NULL},
    {"one user's incidents", history_incidents, "incidents", "user", "1010"},
    {"all by signature", history_signatures, "signatures", NULL, NULL},
    {"all by node", history_nodes, "nodes", NULL, NULL},
};

/* A job is stored before each asking, so that none finds its answer ready. */
static json_t *ask(struct bench *bench, struct store *reader,
                   const struct question *question)
{
    json_t *arguments = json_pack("{ss sb sI}", "cluster", "main", "admin",
                                  true, "live_ms", (json_int_t)bench->now_ms);
    json_t *times = json_array();
    size_t rows = 0;

    if (question->key)
        json_object_set_new(arguments, question->key,
                            json_string(question->value));
    for (int i = 0; i < REPEATS; i++) {
        int64_t began_ms;
        json_t *answer;

        put_jobs(bench, 1);
        began_ms = clock_now_ms();
        answer = question->answer(reader, arguments, &bench->err);
        json_array_append_new(times, json_integer(clock_now_ms() - began_ms));
        check(bench, answer != NULL);
        rows = json_array_size(json_object_get(answer, question->list));
        json_decref(answer);
    }
    json_decref(arguments);
    return json_pack("{ss sI so}", "label", question->label, "rows",
                     (json_int_t)rows, "ms", times);
}

static json_int_t peak_kib(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* On a connection of its own, as in the daemon. */
static json_t *ask_all(struct bench *bench)
{
    json_int_t before_kib = peak_kib();
    struct store *reader = store_open(bench->path, &bench->err);
    int64_t prepare_ms = clock_now_ms();
    json_t *answers = json_array();

    check(bench, reader && history_prepare(reader, NULL, &bench->err));
    prepare_ms = clock_now_ms() - prepare_ms;
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        json_array_append_new(answers, ask(bench, reader, &questions[i]));
    store_close(reader);
    return json_pack("{sI sI so}", "prepare_ms", (json_int_t)prepare_ms,
                     "added_kib", peak_kib() - before_kib, "questions",
                     answers);
}

/* The daemon reads the whole file before it takes any agent. At worst none of
 * it is in the kernel's cache. Call it once the store is closed. */
static json_int_t time_check(struct bench *bench)
{
    int fd = open(bench->path, O_RDONLY | O_CLOEXEC);
    struct store *store;
    int64_t began_ms;

    if (fd >= 0) {
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
        close(fd);
    }
    began_ms = clock_now_ms();
    store = store_open_snapshot(bench->path, &bench->err);
    check(bench, store != NULL);
    store_close(store);
    return clock_now_ms() - began_ms;
}

static int number_at(char **argv, int index)
{
    return (int)strtol(argv[index], NULL, 10);
}

int main(int argc, char **argv)
{
    struct bench bench = {.now_ms = START_MS};
    struct config *config;
    json_t *figures;

    if (argc != 5 || number_at(argv, 2) < 1) {
        fputs("usage: bench_database FILE JOBS_A_DAY DAYS INCIDENT_PERCENT\n",
              stderr);
        return 2;
    }
    config = config_load(NULL, NULL, 0, &bench.err);
    check(&bench, config != NULL);
    bench.limits = (struct retention){config->retention.max_age_ms,
                                      config->retention.max_bytes};
    config_destroy(config);
    bench.path = argv[1];
    bench.store = store_open(bench.path, &bench.err);
    check(&bench, bench.store != NULL);
    bench.gap_ms = DAY_MS / number_at(argv, 2);
    bench.workload = workload_create(number_at(argv, 4));
    bench.steps_ms = json_array();
    figures = json_pack("{sI sI so so}", "max_days",
                        (json_int_t)(bench.limits.max_age_ms / DAY_MS),
                        "max_bytes", (json_int_t)bench.limits.max_bytes,
                        "steps_ms", bench.steps_ms, "sizes",
                        fill(&bench, number_at(argv, 2), number_at(argv, 3)));
    json_object_update_new(figures, count_rows(&bench));
    json_object_update_new(figures, ask_all(&bench));
    store_close(bench.store);
    json_object_set_new(figures, "check_ms", json_integer(time_check(&bench)));
    json_dumpf(figures, stdout, 0);
    json_decref(figures);
    workload_destroy(bench.workload);
    return 0;
}
