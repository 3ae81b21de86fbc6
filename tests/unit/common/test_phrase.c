#include "common/report/phrase.h"
#include "tests/unit/common/scene.h"

static void function_names_lose_their_clutter(void **state)
{
    static const char *const cases[][2] = {
        {"solver::step", "solver::step"},
        {"main._omp_fn.0", "main._omp_fn.0"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"a::B<int, c::D<2> >::run(int (*)(int), char**) const", "a::B::run"},
        {"std::vector<int> const& f<int>(int)", "f"},
        {"void (anonymous namespace)::g<3>()", "g"},
        {"f(int) [clone .cold]", "f"},
        {"A::operator<<(int)", "A::operator<<"},
        {"A::operator()(int) const", "A::operator()"},
        {"operator new(unsigned long)", "operator new"},
        {"A::f() const::{lambda(int)#1}::operator()(int) const",
         "A::f::{lambda#1}::operator()"},
        {"<module>", "<module>"},
        {"f<unclosed", "f"},
    };
    const struct scene *scene = *state;

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(phrase_function(scene->arena, cases[i][0]),
                            cases[i][1]);
}

static void long_rank_sets_are_cut_and_counted(void **state)
{
    static const char *const cases[][2] = {
        {"3", "rank 3"},
        {"0-1,7", "ranks 0-1,7"},
        {"10000000-99999999", "ranks 10000000-99999999"},
        {"0,2,4,6,8,10,12,14,16,18", "10 ranks (0,2,4,...)"},
        {"1000000-2000000,3000000", "1000002 ranks (1000000-2000000,...)"},
    };
    const struct scene *scene = *state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rankset ranks = {0};

        rankset_add_text(&ranks, cases[i][0]);
        assert_string_equal(phrase_ranks(scene->arena, &ranks), cases[i][1]);
        rankset_clear(&ranks);
    }
}

static void cuts_keep_both_ends_and_whole_characters(void **state)
{
    struct arena *arena = ((struct scene *)*state)->arena;

    assert_string_equal(phrase_cut(arena, "abcdefgh", 8), "abcdefgh");
    assert_string_equal(phrase_cut(arena, "abcdefghi", 8), "ab...ghi");
    assert_string_equal(phrase_cut(arena, "äöüäöüäöü", 7), "äö...öü");
    assert_string_equal(phrase_cut(arena, "計算する関数", 8), "計...数");
}

static void durations_use_the_fitting_unit(void **state)
{
    struct arena *arena = ((struct scene *)*state)->arena;

    assert_string_equal(phrase_duration(arena, -3), "0 s");
    assert_string_equal(phrase_duration(arena, 119.4), "119 s");
    assert_string_equal(phrase_duration(arena, 120), "2 min");
    assert_string_equal(phrase_duration(arena, 7800), "2 h 10 min");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(function_names_lose_their_clutter),
        SCENE_TEST(long_rank_sets_are_cut_and_counted),
        SCENE_TEST(cuts_keep_both_ends_and_whole_characters),
        SCENE_TEST(durations_use_the_fitting_unit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
