#include <stdlib.h>

#include "daemon/job/placements.h"
#include "tests/unit/unit.h"

/* Of a world of eight, with ranks 0-3 on n1. */
static json_t *table_with(const char *node, const char *ranks)
{
    Pb__Placement first = {.node = "n1", .ranks = "0-3"};
    Pb__Placement second = {.node = (char *)node, .ranks = (char *)ranks};
    Pb__Placement *both[] = {&first, &second};
    Pb__Report report = {.size = 8, .placements = both, .n_placements = 2};

    return placements_read(&report);
}

static void only_unseen_ranks_are_placed(UNUSED void **state)
{
    json_t *table = table_with("n2", "4-7");
    json_t *expected = json_pack("[{ss ss}]", "node", "n2", "ranks", "5-7");
    struct rankset seen = {0};
    json_t *unseen;
    char *notice;

    rankset_add_range(&seen, 0, 4);
    unseen = placements_unseen(table, &seen);
    assert_true(json_equal(unseen, expected));
    notice = placements_notice(table, &seen);
    assert_string_equal(
        notice,
        "The launcher says that the ranks that cannot be seen run on n2.");
    rankset_add_range(&seen, 5, 7);
    assert_null(placements_notice(table, &seen));
    free(notice);
    rankset_clear(&seen);
    json_decref(unseen);
    json_decref(expected);
    json_decref(table);
}

static void an_unsound_table_is_dropped(UNUSED void **state)
{
    static const char *const rows[][2] = {
        {"n2", "4-8"}, {"n2", "3-7"}, {"n2", ""},           {"n2", "7-4"},
        {"", "4-7"},   {"n 2", "4"},  {"<b>n2</b>", "4-7"},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_null(table_with(rows[i][0], rows[i][1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_unseen_ranks_are_placed),
        cmocka_unit_test(an_unsound_table_is_dropped),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
