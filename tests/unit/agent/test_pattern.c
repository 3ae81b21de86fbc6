#include "agent/service/pattern.h"
#include "tests/unit/unit.h"

static void patterns_become_absolute_paths(UNUSED void **state)
{
    static char *const cases[][2] = {
        {"slurm-%j.out", "/data/slurm-12.out"},
        {"/log/%u/%x-%A_%3a.%N", "/log/ada/tide-10_002.n1"},
        {"%99j%%", "/data/0000000012%"},
        {"a\\%j", "/data/a%j"},
        {"/dev/null", NULL},
        {"%q", NULL},
        {"out%", NULL},
        {"out%4", NULL},
    };
    Pb__JobFacts facts = {.job = &(Pb__JobKey){.id = "12"},
                          .user = "ada",
                          .name = "tide",
                          .directory = "/data",
                          .array_job = "10",
                          .array_task = "2",
                          .node = "n1"};
    struct arena *arena = arena_create();

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        facts.output = cases[i][0];
        if (cases[i][1])
            assert_string_equal(pattern_expand(&facts, arena), cases[i][1]);
        else
            assert_null(pattern_expand(&facts, arena));
    }
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_become_absolute_paths),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
