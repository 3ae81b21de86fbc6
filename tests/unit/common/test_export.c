#include <stdlib.h>

#include "common/report/export.h"
#include "tests/unit/unit.h"

#define GROUP(ranks, function, call)                                           \
    "{\"ranks\": \"" ranks "\", \"state\": \"waiting\", \"call\": \"" call     \
    "\", \"frames\": [{\"module\": \"libmpi.so.40\", \"offset\": \"0x10\"},"   \
    "{\"function\": \"P" call "\", \"module\": \"libmpi.so.40\"},"             \
    "{\"function\": \"" function "\", \"file\": \"a.c\", \"line\": 7},"        \
    "{\"function\": \"main\", \"file\": \"a.c\", \"line\": 20}]}"
#define GROUPS                                                                 \
    "\"groups\": [" GROUP("0-1", "load", "MPI_Bcast") "," GROUP(               \
        "2-7", "a;\\\"&\\\\\\u001b", "MPI_Barrier") "]"
#define REPORT "{\"incidents\": [{\"culprit_ranks\": \"0-1\", " GROUPS "}, {}]}"

static void expect(const char *json, enum export_format format, bool full,
                   const char *expected)
{
    json_t *result = json_loads(json, 0, NULL);
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    struct error err;

    assert_non_null(result);
    assert_int_equal(export_stacks(out, result, format, full, &err),
                     *expected ? 0 : -1);
    fclose(out);
    assert_string_equal(text, expected);
    free(text);
    json_decref(result);
}

static void test_folded(void **state)
{
    (void)state;
    expect(REPORT, EXPORT_FOLDED, false,
           "main;load;MPI_Bcast at a.c:7 2\n"
           "main;a,\"&\\?;MPI_Barrier at a.c:7 6\n");
    expect(REPORT, EXPORT_FOLDED, true,
           "main;load;PMPI_Bcast;libmpi.so.40+0x10 2\n"
           "main;a,\"&\\?;PMPI_Barrier;libmpi.so.40+0x10 6\n");
    expect("{\"stacks\": [{\"world\": \"v\", \"groups\": [{\"count\": 3}]},"
           "{\"world\": \"w\", \"groups\": [{\"count\": 1}]}]}",
           EXPORT_FOLDED, true, "v;(unseen) 3\nw;(unseen) 1\n");
}

static void test_dot(void **state)
{
    (void)state;
    expect(REPORT, EXPORT_DOT, false,
           "digraph stacks {\n"
           "  node [shape=box, fontname=\"sans-serif\"];\n"
           "  edge [fontname=\"sans-serif\"];\n"
           "  n0 [shape=point];\n"
           "  n1 [label=\"main\"];\n"
           "  n0 -> n1 [label=\" 8: [0-7]\"];\n"
           "  n2 [label=\"load\"];\n"
           "  n1 -> n2 [label=\" 2: [0-1]\"];\n"
           "  n3 [label=\"MPI_Bcast at a.c:7\", style=\"filled,bold\", "
           "fillcolor=\"#ffd8c2\"];\n"
           "  n2 -> n3;\n"
           "  n4 [label=\"a;\\\"&amp;\\\\?\"];\n"
           "  n1 -> n4 [label=\" 6: [2-7]\"];\n"
           "  n5 [label=\"MPI_Barrier at a.c:7\"];\n"
           "  n4 -> n5;\n"
           "}\n");
}

static void test_no_stacks_is_an_error(void **state)
{
    (void)state;
    expect("{\"incidents\": []}", EXPORT_DOT, false, "");
    expect("{\"stacks\": []}", EXPORT_FOLDED, false, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_folded),
        cmocka_unit_test(test_dot),
        cmocka_unit_test(test_no_stacks_is_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
