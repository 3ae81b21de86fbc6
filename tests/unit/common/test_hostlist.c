#include <string.h>

#include "common/hostlist.h"
#include "tests/unit/unit.h"

static void names_are_folded_and_cut(void **state UNUSED)
{
    static const struct {
        const char *names;
        size_t max_bytes;
        const char *list;
    } cases[] = {
        {"", SIZE_MAX, ""},
        {"n1", SIZE_MAX, "n1"},
        {"n2 n1 n2", SIZE_MAX, "n[1-2]"},
        {"n10 n9 n5 gpu7 login", SIZE_MAX, "gpu7,login,n[5,9-10]"},
        {"n009 n010 n011", SIZE_MAX, "n[009-011]"},
        {"n1 n02 n3", SIZE_MAX, "n[1,3,02]"},
        {"n n0", SIZE_MAX, "n,n0"},
        {"r1n1 r1n2 r2n1", SIZE_MAX, "r1n[1-2],r2n1"},
        {"n1.site2.org n2.site2.org", SIZE_MAX, "n[1-2].site2.org"},
        {"n1-ib n2-ib n3", SIZE_MAX, "n3,n[1-2]-ib"},
        {"x99999999999999999998 x99999999999999999999", SIZE_MAX,
         "x99999999999999999998,x99999999999999999999"},
        {"n1 n3 n5 n7 n9", 8, "n[1,3,5,...]"},
        {"alpha beta gamma", 10, "alpha,beta,..."},
        {"alpha beta", 1, "alpha,..."},
    };
    struct arena *arena = arena_create();

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *rest = arena_strdup(arena, cases[i].names);
        const char **names = NULL;
        size_t count = 0;

        while (rest && *rest)
            ARENA_APPEND(arena, names, count, strsep(&rest, " "));
        assert_string_equal(
            hostlist_text(names, count, cases[i].max_bytes, arena),
            cases[i].list);
    }
    arena_destroy(arena);
}

static void numbers_sort_as_numbers(void **state UNUSED)
{
    assert_true(hostlist_compare("n2", "n10") < 0);
    assert_true(hostlist_compare("n2", "m10") > 0);
    assert_true(hostlist_compare("n2", "n02") != 0);
    assert_int_equal(hostlist_compare("n2", "n2"), 0);
}

static void lists_are_expanded_or_refused(void **state UNUSED)
{
    static const char *const cases[][2] = {
        {"n1", "n1"},
        {" n[08-10, 12]-ib,gpu7\tlogin,", "gpu7,login,n[08-10,12]-ib"},
        {"r[1-2]n[9-10]", "r1n[9-10],r2n[9-10]"},
        {"n[1-65536]", "n[1-65536]"},
        {"n[1-65536],x", NULL},
        {"r[1-999]n[1-999]", NULL},
        {"n[1-99999999999999999999]", NULL},
        {",", NULL},
        {"n[", NULL},
        {"n[]", NULL},
        {"n[1", NULL},
        {"n[1,", NULL},
        {"n[2-1]", NULL},
        {"n1]", NULL},
    };
    struct arena *arena = arena_create();

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t count;
        char **names = hostlist_expand(cases[i][0], &count, arena, NULL);

        assert_int_equal(names != NULL, cases[i][1] != NULL);
        if (names)
            assert_string_equal(hostlist_text((const char *const *)names, count,
                                              SIZE_MAX, arena),
                                cases[i][1]);
    }
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_folded_and_cut),
        cmocka_unit_test(numbers_sort_as_numbers),
        cmocka_unit_test(lists_are_expanded_or_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
