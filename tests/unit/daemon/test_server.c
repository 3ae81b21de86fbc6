/* The real jobpulsed, with this test as its agent and its client. */
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/arena.h"
#include "common/base/clock.h"
#include "common/store/store.h"
#include "common/wire/channel.h"
#include "common/wire/codec.h"
#include "tests/unit/unit.h"

#define PATIENCE_MS 30000

#define AWAIT(bench, condition)                                                \
    for (int64_t end_ms = clock_now_ms() + PATIENCE_MS; !(condition);) {       \
        assert_true(clock_now_ms() < end_ms);                                  \
        turn(bench);                                                           \
    }

struct bench {
    struct arena *arena;
    char *home;
    char *scratch;
    char *archive;
    rlim_t file_limit;
    pid_t daemon;
    struct event_base *base;
    struct channel *agent;
    struct channel *client;
    Pb__JobKey key;
    Pb__Report report; /* two ranks that have long waited for each other */
    int notice_count;
    int change_count;
    json_t *final;
};

static void send_on(struct channel *channel, const ProtobufCMessage *message)
{
    assert_int_equal(channel_send(channel, message, NULL), 0);
}

static void send_report(struct bench *bench)
{
    bench->report.sequence++;
    send_on(bench->agent, &bench->report.base);
}

static void on_message(void *owner, const ProtobufCMessage *message)
{
    const Pb__Round *round = MESSAGE_AS(message, Round, round);
    const Pb__JobReport *final = MESSAGE_AS(message, JobReport, job_report);
    struct bench *bench = owner;

    if (round && bench->agent) {
        bench->report.has_round = true;
        bench->report.round = round->number;
        send_report(bench);
    }
    if (final)
        bench->final = json_loads(final->json, 0, NULL);
    bench->notice_count += MESSAGE_AS(message, Notice, notice) != NULL;
    bench->change_count +=
        MESSAGE_AS(message, IncidentChange, incident_change) != NULL;
}

static void on_close(void *owner UNUSED, const char *reason)
{
    assert_null(reason);
}

static void turn(struct bench *bench)
{
    const struct timeval moment = {.tv_usec = 10000};

    event_base_loopexit(bench->base, &moment);
    event_base_dispatch(bench->base);
}

static void fill_report(struct bench *bench)
{
    Pb__StateRanks *state =
        codec_new(bench->arena, &pb__state_ranks__descriptor);
    Pb__Group *group = codec_new(bench->arena, &pb__group__descriptor);
    Pb__Report *report = &bench->report;

    pb__job_key__init(&bench->key);
    bench->key.id = "7";
    pb__report__init(report);
    report->job = &bench->key;
    report->world = "w";
    report->size = 2;
    report->ranks = state->ranks = group->ranks = "0-1";
    report->rung = PB__RUNG__TRIPWIRES;
    report->uses_mpi = report->has_blocked_ms = true;
    report->still_ms = report->blocked_ms = 20000;
    state->state = group->state = PB__STATE__WAITING;
    group->call = "MPI_Recv";
    ARENA_APPEND(bench->arena, report->states, report->n_states, state);
    ARENA_APPEND(bench->arena, report->groups, report->n_groups, group);
}

static int set_up(void **state)
{
    struct bench *bench = xcalloc(1, sizeof(*bench));

    bench->arena = arena_create();
    bench->home =
        mkdtemp(arena_strdup(bench->arena, "/tmp/test_server.XXXXXX"));
    bench->scratch = arena_printf(bench->arena, "%s/tmp", bench->home);
    bench->archive = arena_printf(bench->arena, "%s/a/b/run.db", bench->home);
    bench->base = event_base_new();
    fill_report(bench);
    *state = bench;
    return mkdir(bench->scratch, 0700);
}

static int remove_entry(const char *path, const struct stat *status UNUSED,
                        int type UNUSED, struct FTW *place UNUSED)
{
    return remove(path);
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    if (bench->daemon > 0) {
        kill(bench->daemon, SIGKILL);
        waitpid(bench->daemon, NULL, 0);
    }
    channel_destroy(bench->agent);
    channel_destroy(bench->client);
    event_base_free(bench->base);
    json_decref(bench->final);
    nftw(bench->home, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_destroy(bench->arena);
    free(bench);
    return 0;
}

static _Noreturn void become_daemon(struct bench *bench, int agent, int client)
{
    struct rlimit limit = {bench->file_limit, bench->file_limit};

    if (bench->file_limit > 0)
        setrlimit(RLIMIT_FSIZE, &limit);
    setenv("TMPDIR", bench->scratch, 1);
    execl(BUILD_DIR "/bin/jobpulsed", "jobpulsed", "--archive", bench->archive,
          "--agent-fd", arena_printf(bench->arena, "%d", dup(agent)),
          "--client-fd", arena_printf(bench->arena, "%d", dup(client)), NULL);
    _exit(EXIT_FAILURE);
}

/* Returns once the daemon has reported the hang. */
static void start_hung_job(struct bench *bench)
{
    struct channel_options options = {.peer_role = PB__ROLE__DAEMON,
                                      .node = "n1",
                                      .on_message = on_message,
                                      .on_close = on_close,
                                      .owner = bench};
    Pb__JobStart start = PB__JOB_START__INIT;
    int agent[2];
    int client[2];

    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, agent),
                     0);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, client),
                     0);
    bench->daemon = fork();
    assert_true(bench->daemon >= 0);
    if (bench->daemon == 0)
        become_daemon(bench, agent[1], client[1]);
    close(agent[1]);
    close(client[1]);
    options.role = PB__ROLE__AGENT;
    bench->agent = channel_create_on(bench->base, agent[0], &options);
    options.role = PB__ROLE__CLIENT;
    bench->client = channel_create_on(bench->base, client[0], &options);
    send_report(bench);
    start.job = &bench->key;
    start.command = "mpirun ./app";
    send_on(bench->client, &start.base);
    AWAIT(bench, bench->change_count == 1);
}

static void send_end(struct bench *bench)
{
    Pb__JobEnd end = PB__JOB_END__INIT;

    end.job = &bench->key;
    end.has_signal = true;
    end.signal = SIGTERM;
    send_on(bench->client, &end.base);
    AWAIT(bench, channel_unsent_bytes(bench->client) == 0);
}

static void hang_up(struct channel **channel)
{
    channel_destroy(*channel);
    *channel = NULL;
}

/* Only an empty directory can be removed. */
static void await_clean_exit(struct bench *bench)
{
    int status = -1;

    AWAIT(bench, waitpid(bench->daemon, &status, WNOHANG) == bench->daemon);
    bench->daemon = 0;
    assert_int_equal(status, 0);
    assert_int_equal(rmdir(bench->scratch), 0);
}

static json_t *archived_report(const struct bench *bench)
{
    struct store *store = store_open_archive(bench->archive, NULL);
    json_t *report;

    assert_non_null(store);
    report = store_get_report(store, 1, NULL);
    store_close(store);
    return report;
}

static void last_reports_count_and_the_archive_agrees(void **state)
{
    struct bench *bench = *state;
    const char *texts[5] = {0};
    json_t *archived;

    start_hung_job(bench);
    send_end(bench);
    bench->report.progress++;
    bench->report.still_ms = 0;
    send_report(bench);
    AWAIT(bench, channel_unsent_bytes(bench->agent) == 0);
    hang_up(&bench->agent);
    AWAIT(bench, bench->final);
    assert_int_equal(json_unpack(bench->final, "{s{ss s[s!]} s[{ss ss ss}!]}",
                                 "job", "signal", &texts[0], "nodes", &texts[1],
                                 "incidents", "kind", &texts[2], "began",
                                 &texts[3], "resolved", &texts[4]),
                     0);
    assert_string_equal(texts[0], "SIGTERM");
    assert_string_equal(texts[1], "n1");
    assert_string_equal(texts[2], "deadlock");
    assert_true(clock_parse(texts[4]) - clock_parse(texts[3]) >= 20000);
    archived = archived_report(bench);
    assert_true(json_equal(archived, bench->final));
    json_decref(archived);
    hang_up(&bench->client);
    await_clean_exit(bench);
    assert_int_equal(bench->notice_count, 0);
}

static void assert_stored_with_unknown_end(struct bench *bench)
{
    json_t *archived;

    await_clean_exit(bench);
    archived = archived_report(bench);
    assert_int_equal(json_unpack(archived, "{s{sn sn} s[{sn}!]}", "job",
                                 "ended", "exit_code", "incidents", "resolved"),
                     0);
    json_decref(archived);
}

static void a_lost_client_leaves_the_end_unknown(void **state)
{
    struct bench *bench = *state;

    start_hung_job(bench);
    hang_up(&bench->client);
    assert_stored_with_unknown_end(bench);
}

static void sigterm_leaves_the_end_unknown(void **state)
{
    struct bench *bench = *state;

    start_hung_job(bench);
    kill(bench->daemon, SIGTERM);
    assert_stored_with_unknown_end(bench);
}

/* The agent stays connected, which must not hold up the report either. */
static void assert_one_notice_and_a_report(struct bench *bench,
                                           const char *cause)
{
    const char *notice = NULL;

    start_hung_job(bench);
    send_end(bench);
    AWAIT(bench, bench->final);
    assert_int_equal(bench->notice_count, 1);
    assert_int_equal(json_unpack(bench->final, "{s[{}!] s[s!]}", "incidents",
                                 "notices", &notice),
                     0);
    assert_non_null(strstr(notice, cause));
    hang_up(&bench->client);
    await_clean_exit(bench);
}

static void an_unwritable_archive_costs_one_notice(void **state)
{
    struct bench *bench = *state;

    bench->archive = "/dev/null/runs/run.db";
    assert_one_notice_and_a_report(bench, "/dev/null/runs: Not a directory");
}

static void a_full_disk_costs_one_notice(void **state)
{
    struct bench *bench = *state;

    bench->file_limit = 4096;
    assert_one_notice_and_a_report(bench, "live.db");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(last_reports_count_and_the_archive_agrees),
        TEST(a_lost_client_leaves_the_end_unknown),
        TEST(sigterm_leaves_the_end_unknown),
        TEST(an_unwritable_archive_costs_one_notice),
        TEST(a_full_disk_costs_one_notice),
    };

    signal(SIGPIPE, SIG_IGN);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
