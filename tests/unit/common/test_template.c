#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/config/config.h"
#include "common/config/template.h"

static struct config *load(const char *yaml, struct error *err)
{
    int fd = memfd_create("yaml", 0);
    char *path = xasprintf("/proc/self/fd/%d", fd);
    struct config *config;

    assert_int_equal(write(fd, yaml, strlen(yaml)), strlen(yaml));
    config = config_load(path, NULL, 0, err);
    free(path);
    close(fd);
    return config;
}

static void arguments_stay_as_they_are_written(UNUSED void **state)
{
    struct config *config =
        load("action:\n  command:\n  - /bin/x\n  - a, b\n  - ''\n  - 7\n"
             "  - N={nodes} {{{JOB}}} $HOME\n",
             NULL);
    struct config *again =
        config_load(NULL, config->settings, config->setting_count, NULL);
    json_t *values = json_pack("{ss s[ss]}", "job", "7_1", "nodes", "a", "b");
    json_t *filled = template_fill(again->action.command, values, NULL);
    json_t *expected =
        json_pack("[sssss]", "/bin/x", "a, b", "", "7", "N=a,b {7_1} $HOME");

    assert_true(json_equal(filled, expected));
    json_decref(expected);
    json_decref(filled);
    json_decref(values);
    config_destroy(again);
    config_destroy(config);
}

static void no_command_is_no_action(UNUSED void **state)
{
    static const char *const texts[] = {
        "", "action.command:", "action.command: []"};

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct config *config = load(texts[i], NULL);

        assert_null(config->action.command);
        config_destroy(config);
    }
}

static void mistakes_are_explained(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"action.command: [scancel]", "absolute path"},
        {"action.command: ['/bin/{user}']", "no placeholder"},
        {"action.command: [/bin/x, '{jobid}']", "in place of '{jobid}'"},
        {"action.command: [/bin/x, 'a{']", "in place of '{'"},
        {"action.command: [/bin/x, {job}]", "put quotes around"},
        {"action.command: /bin/x {job}", "a list of arguments"},
        {"action.kinds: [deadlock, crash]", "one of deadlock"},
        {"action.kinds: '*'", "one of deadlock"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;

        assert_null(load(cases[i][0], &err));
        if (!strstr(err.text, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], err.text);
    }
}

static bool fills(json_t *value)
{
    json_t *values = json_pack("{so}", "nodes", value);
    json_t *filled = template_fill("[\"/bin/x\", \"{nodes}\"]", values, NULL);
    bool done = filled != NULL;

    json_decref(filled);
    json_decref(values);
    return done;
}

static void only_plain_names_are_filled_in(UNUSED void **state)
{
    static const char *const plain[] = {"7", "7_3", "7+1", "7[3].pbs-1", "a@b"};
    static const char *const other[] = {"",    "-u",  "--all",   "1,2", "1 2",
                                        "../", "a=b", "7_[1-9]", "7[",  "$x"};

    for (size_t i = 0; i < COUNT_OF(plain); i++)
        assert_true(fills(json_string(plain[i])));
    for (size_t i = 0; i < COUNT_OF(other); i++)
        assert_false(fills(json_string(other[i])));
    assert_false(fills(json_null()));
    assert_false(fills(json_array()));
    assert_false(fills(json_pack("[ss]", "n1", "-n2")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_stay_as_they_are_written),
        cmocka_unit_test(no_command_is_no_action),
        cmocka_unit_test(mistakes_are_explained),
        cmocka_unit_test(only_plain_names_are_filled_in),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
