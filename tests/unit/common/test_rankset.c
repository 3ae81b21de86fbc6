#include "common/rankset.h"
#include "tests/unit/unit.h"

enum {
    RANKS = 200
};

static void text_is_read_and_written(void **state UNUSED)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"0", "0"},
        {"0,1,2,4", "0-2,4"},
        {"3-3,4-9", "3-9"},
        {"0-99999999", "0-99999999"},
    };
    struct arena *arena = arena_create();

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rankset set = {0};
        struct rankset moved;

        assert_int_equal(rankset_add_text(&set, cases[i][0]), 0);
        moved = rankset_move(&set, arena);
        assert_int_equal(rankset_count(&set), 0);
        assert_string_equal(rankset_text(&moved, arena), cases[i][1]);
    }
    arena_destroy(arena);
}

static void malformed_text_changes_nothing(void **state UNUSED)
{
    static const char *const cases[] = {
        ",",   "1,",    ",1", "1-",    "-1", "3-1",       "2,1",
        "1,1", "1-3,3", "1 ", "1-2-3", "a",  "100000000", "1-4294967297",
    };
    struct rankset set = {0};

    rankset_add(&set, 50);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(rankset_add_text(&set, cases[i]), -1);
        assert_int_equal(rankset_count(&set), 1);
    }
    rankset_clear(&set);
}

static uint32_t pick(uint32_t *seed, uint32_t limit)
{
    *seed = *seed * 1664525 + 1013904223;
    return (*seed >> 8) % limit;
}

/* Fills set, and sets bit in the model of each of its ranks. */
static void fill(struct rankset *set, unsigned *model, unsigned bit,
                 uint32_t *seed)
{
    for (uint32_t count = pick(seed, 60); count > 0; count--) {
        uint32_t first = pick(seed, RANKS - 3);
        uint32_t last = first + pick(seed, 4);

        rankset_add_range(set, first, last);
        for (uint32_t rank = first; rank <= last; rank++)
            model[rank] |= bit;
    }
}

/* Checks and clears set. Bit N of wanted admits the ranks whose model is N. */
static uint32_t check(struct rankset *set, const unsigned *model,
                      unsigned wanted)
{
    uint32_t count = 0;

    for (uint32_t rank = 0; rank < RANKS; rank++) {
        assert_int_equal(rankset_has(set, rank), wanted >> model[rank] & 1);
        count += wanted >> model[rank] & 1;
    }
    assert_int_equal(rankset_count(set), count);
    for (size_t i = 1; i < set->range_count; i++)
        assert_true(set->ranges[i].first > set->ranges[i - 1].last + 1);
    rankset_clear(set);
    return count;
}

static void operations_agree_with_a_bitmap(void **state UNUSED)
{
    enum {
        ONLY_A = 1 << 1,
        ONLY_B = 1 << 2,
        BOTH = 1 << 3
    };

    for (uint32_t trial = 0; trial < 500; trial++) {
        unsigned model[RANKS] = {0};
        struct rankset a = {0};
        struct rankset b = {0};
        struct rankset result = {0};
        struct rankpile pile = {0};
        uint32_t seed = trial;
        uint32_t shared;

        fill(&a, model, 1, &seed);
        fill(&b, model, 2, &seed);
        rankpile_add(&pile, &a);
        rankpile_add(&pile, &b);
        rankset_add_repeats(&result, &pile);
        shared = check(&result, model, BOTH);
        assert_int_equal(rankset_overlaps(&a, &b), shared > 0);
        rankset_add_pile(&result, &pile);
        check(&result, model, ONLY_A | ONLY_B | BOTH);
        rankset_add_set(&result, &a);
        assert_true(rankset_equal(&result, &a));
        rankset_remove_set(&result, &b);
        assert_int_equal(rankset_equal(&result, &a), shared == 0);
        check(&result, model, ONLY_A);
        rankset_add_set(&a, &b);
        check(&a, model, ONLY_A | ONLY_B | BOTH);
        check(&b, model, ONLY_B | BOTH);
        rankpile_clear(&pile);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_read_and_written),
        cmocka_unit_test(malformed_text_changes_nothing),
        cmocka_unit_test(operations_agree_with_a_bitmap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
