/* Which files make one checkpoint. */
#include "agent/files/ledger.h"
#include "common/base/text.h"
#include "tests/unit/unit.h"

#define RANKS 8
#define START_MS 1000000

static struct arena *arena;
static struct ledger *ledger;
static int64_t now_ms;

static int set_up(UNUSED void **state)
{
    static const struct checkpoint_config names = {
        .names = "restart*", .temporary_names = "*.tmp", .log_names = "*.log"};

    arena = arena_create();
    now_ms = START_MS;
    ledger = ledger_create(hints_create(&names, "/w", arena), RANKS, now_ms);
    ledger_begin(ledger, RANKS, now_ms);
    return 0;
}

static int tear_down(UNUSED void **state)
{
    ledger_destroy(ledger);
    arena_destroy(arena);
    return 0;
}

/* Writes a temporary file and renames it, with nothing in between. */
static void save(char *path)
{
    Pb__FileStatus status = PB__FILE_STATUS__INIT;
    Pb__FileEvent event = PB__FILE_EVENT__INIT;

    status.bytes = 100;
    event.at_ms = status.modified_ms = now_ms += 10;
    event.path = arena_printf(arena, "%s.tmp", path);
    event.change = PB__FILE_CHANGE__FILE_CREATED;
    ledger_event(ledger, &event);
    event.change = PB__FILE_CHANGE__FILE_CLOSED;
    ledger_event(ledger, &event);
    event.change = PB__FILE_CHANGE__FILE_RENAMED;
    event.to = path;
    event.status = &status;
    ledger_event(ledger, &event);
}

static void assert_sets(size_t count, size_t files_in_each)
{
    Pb__Files files = PB__FILES__INIT;

    ledger_end(ledger, &(struct holdings){.wrote = true}, NULL);
    ledger_report(ledger, false, &files, arena);
    assert_int_equal(files.n_sets, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(files.sets[i]->files, files_in_each);
        assert_int_equal(files.sets[i]->n_partial, 0);
    }
}

static void ranks_that_write_in_turn_make_one(UNUSED void **state)
{
    static const int steps[] = {1, 2, 187};

    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        for (int rank = 0; rank < RANKS; rank++)
            save(arena_printf(arena, "/w/restart.%04d.%d", steps[i],
                              (rank + 3) % RANKS));
    }
    assert_sets(COUNT_OF(steps), RANKS);
}

static void quick_steps_with_low_numbers_stay_apart(UNUSED void **state)
{
    for (int step = 1; step <= 3; step++)
        save(arena_printf(arena, "/w/restart3d_%d.h5", step));
    assert_sets(3, 1);
}

static void a_missing_file_is_gone_whatever_else_is_said(UNUSED void **state)
{
    Pb__FileStatus status = PB__FILE_STATUS__INIT;
    Pb__FileAnswer answer = PB__FILE_ANSWER__INIT;
    Pb__Files files = PB__FILES__INIT;

    save("/w/restart.1");
    status.modified_ms = now_ms + 1;
    answer.status = &status;
    answer.missing = true;
    ledger_answer(ledger, "/w/restart.1", NULL, &answer);
    ledger_report(ledger, false, &files, arena);
    assert_int_equal(files.n_sets, 1);
    assert_true(files.sets[0]->lost);
}

static void moves_cannot_lengthen_a_path_without_end(UNUSED void **state)
{
    Pb__FileEvent move = PB__FILE_EVENT__INIT;
    size_t count;

    move.change = PB__FILE_CHANGE__FILE_CREATED;
    move.path = "/w/restart.tmp";
    ledger_event(ledger, &move);
    move.change = PB__FILE_CHANGE__FILE_RENAMED;
    move.path = "/w";
    move.to = arena_printf(arena, "/w/%03000d", 0);
    for (size_t moves = 1; moves <= 2; moves++) {
        ledger_event(ledger, &move);
        ledger_partial(ledger, 1, &count, arena);
        assert_int_equal(count, moves == 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(ranks_that_write_in_turn_make_one,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(quick_steps_with_low_numbers_stay_apart,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            a_missing_file_is_gone_whatever_else_is_said, set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            moves_cannot_lengthen_a_path_without_end, set_up, tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
