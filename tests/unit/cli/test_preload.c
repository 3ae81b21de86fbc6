#include "tests/unit/unit.h"

#include <stdlib.h>

#include "cli/run/preload.h"

#define PROBE "/new/libjobpulse-probe.so"

static void the_probe_comes_once_and_behind_sanitizers(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {NULL, PROBE},
        {" : ", PROBE},
        {"a.so b.so::c.so", PROBE ":a.so:b.so:c.so"},
        {"a.so:/old/libjobpulse-probe.so", PROBE ":a.so"},
        {"/lib/libasan.so.8 a.so", "/lib/libasan.so.8:" PROBE ":a.so"},
        {"a.so libtsan.so", PROBE ":a.so:libtsan.so"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *list = preload_list(cases[i][0], PROBE);

        assert_string_equal(list, cases[i][1]);
        free(list);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_probe_comes_once_and_behind_sanitizers)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
