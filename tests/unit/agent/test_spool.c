/* Events on a real disk, across restarts. */
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/service/spool.h"
#include "tests/unit/unit.h"

struct bench {
    struct arena *arena;
    char *home;
    struct spool *spool;
};

static int set_up(void **state)
{
    struct bench *bench = *state = xcalloc(1, sizeof(*bench));

    bench->arena = arena_create();
    bench->home = mkdtemp(arena_strdup(bench->arena, "/tmp/test_spool.XXXXXX"));
    bench->spool = spool_open(bench->home, NULL);
    return bench->spool ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status UNUSED,
                        int type UNUSED, struct FTW *place UNUSED)
{
    return remove(path);
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    spool_close(bench->spool);
    nftw(bench->home, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_destroy(bench->arena);
    free(bench);
    return 0;
}

static void restart(struct bench *bench)
{
    spool_close(bench->spool);
    bench->spool = spool_open(bench->home, NULL);
    assert_non_null(bench->spool);
}

/* Returns the event's number. */
static uint64_t add(struct bench *bench, const char *id, char *command)
{
    Pb__Spooled event = PB__SPOOLED__INIT;
    Pb__JobStart start = PB__JOB_START__INIT;
    Pb__JobKey key = PB__JOB_KEY__INIT;

    key.id = (char *)id;
    start.job = &key;
    start.command = command;
    event.start = &start;
    spool_add(bench->spool, &event);
    return event.number;
}

/* The ids of all events, in a row. */
static const char *ids(struct bench *bench)
{
    const char *text = "";
    uint64_t after = 0;

    for (const Pb__Spooled *event;
         (event = spool_next(bench->spool, after, bench->arena));
         after = event->number)
        text = arena_printf(bench->arena, "%s%s", text, event->start->job->id);
    return text;
}

static char *path_of(struct bench *bench, uint64_t number)
{
    return arena_printf(bench->arena, "%s/%020" PRIu64, bench->home, number);
}

static void events_stay_in_order_until_they_are_removed(void **state)
{
    struct bench *bench = *state;
    uint64_t second;

    add(bench, "a", NULL);
    second = add(bench, "b", NULL);
    add(bench, "c", NULL);
    restart(bench);
    assert_string_equal(ids(bench), "abc");
    spool_remove(bench->spool, second);
    spool_remove(bench->spool, second);
    add(bench, "d", NULL);
    assert_string_equal(ids(bench), "acd");
    restart(bench);
    assert_string_equal(ids(bench), "acd");
}

static void ages_and_numbers_outlast_a_restart(void **state)
{
    struct bench *bench = *state;
    uint64_t hour = UINT64_C(3600000000);
    uint64_t old = add(bench, "a", NULL);
    uint64_t ahead = add(bench, "b", NULL);

    /* The second is as if the clock had since been set back. */
    rename(path_of(bench, old), path_of(bench, old - hour));
    rename(path_of(bench, ahead), path_of(bench, ahead + hour));
    restart(bench);
    assert_in_range(spool_next(bench->spool, 0, bench->arena)->age_ms, 3599000,
                    4000000);
    assert_true(add(bench, "c", NULL) > ahead + hour);
}

static void a_damaged_event_alone_is_dropped(void **state)
{
    struct bench *bench = *state;
    char *path = path_of(bench, add(bench, "a", "a command"));

    add(bench, "b", NULL);
    assert_int_equal(truncate(path, 16), 0);
    restart(bench);
    assert_string_equal(ids(bench), "b");
    assert_int_equal(access(path, F_OK), -1);
}

static void past_either_limit_the_oldest_go(void **state)
{
    struct bench *bench = *state;
    size_t size = SPOOL_MAX_BYTES * 2 / 5;
    char *large = memset(arena_alloc(bench->arena, size + 1, 1), 'x', size);
    uint64_t last;

    add(bench, "a", large);
    add(bench, "b", large);
    last = add(bench, "c", large);
    restart(bench);
    assert_string_equal(ids(bench), "bc");
    for (int i = 1; i < SPOOL_MAX_EVENTS; i++)
        add(bench, "d", NULL);
    assert_int_equal(spool_next(bench->spool, 0, bench->arena)->number, last);
}

static void an_event_that_cannot_be_written_is_still_sent(void **state)
{
    struct bench *bench = *state;

    assert_int_equal(rmdir(bench->home), 0);
    add(bench, "a", NULL);
    assert_string_equal(ids(bench), "a");
}

static void two_agents_cannot_share_it(void **state)
{
    struct bench *bench = *state;
    struct error err;

    assert_null(spool_open(bench->home, &err));
    assert_non_null(strstr(err.text, "another agent is using it"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(events_stay_in_order_until_they_are_removed),
        TEST(ages_and_numbers_outlast_a_restart),
        TEST(a_damaged_event_alone_is_dropped),
        TEST(past_either_limit_the_oldest_go),
        TEST(an_event_that_cannot_be_written_is_still_sent),
        TEST(two_agents_cannot_share_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
