#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "cli/run/journal.h"

static void command_lines_are_quoted_and_bounded(UNUSED void **state)
{
    char *huge = xasprintf("%*s", 100000, "x");
    char *line = journal_command_line(
        (char *[]){"./a", "-n=4", "", "it's $x", "\033[2J\xff", NULL});

    assert_string_equal(line, "./a -n=4 '' 'it'\\''s $x' '?[2J?'");
    free(line);
    line = journal_command_line((char *[]){huge, NULL});
    assert_int_equal(strlen(line), 4096);
    assert_string_equal(line + 4093, "...");
    free(line);
    free(huge);
}

static void merge(json_t *journal, int id, const char *kind)
{
    json_t *change =
        json_pack("{s[{si ss}]}", "incidents", "id", id, "kind", kind);

    journal_merge(journal, change);
    json_decref(change);
}

static void an_update_replaces_its_incident(UNUSED void **state)
{
    json_t *journal = json_pack("{s[]}", "incidents");
    json_t *expected =
        json_pack("{s[{si ss} {si ss}]}", "incidents", "id", 1, "kind",
                  "deadlock", "id", 2, "kind", "job_idle");

    merge(journal, 1, "rank_stuck");
    merge(journal, 2, "job_idle");
    merge(journal, 1, "deadlock");
    assert_true(json_equal(journal, expected));
    json_decref(journal);
    json_decref(expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(command_lines_are_quoted_and_bounded),
        cmocka_unit_test(an_update_replaces_its_incident),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
