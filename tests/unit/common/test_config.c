#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/config/config.h"
#include "common/config/file.h"
#include "common/config/value.h"
#include "tests/unit/holds.h"

static struct config *load_bytes(const char *bytes, size_t size,
                                 struct error *err)
{
    int fd = memfd_create("config", 0);
    char *path = xasprintf("/proc/self/fd/%d", fd);
    struct config *config;

    assert_int_equal(write(fd, bytes, size), size);
    config = config_load(path, NULL, 0, err);
    close(fd);
    free(path);
    return config;
}

static void defaults(UNUSED void **state)
{
    struct config *config = config_load(NULL, NULL, 0, NULL);

    assert_string_equal(config->cluster, "main");
    assert_true(*config->node && !strchr(config->node, '.'));
    assert_int_equal(config->log_level, LOG_LEVEL_WARNING);
    assert_int_equal(config->detect.blocked_after_ms, 10000);
    assert_int_equal(config->detect.io_after_ms, 60000);
    assert_int_equal(config->detect.quiet_after_ms, 300000);
    assert_int_equal(config->detect.stale_after_ms, 5000);
    assert_true(config->detect.pause_factor == 2);
    assert_true(config->detect.startup_factor == 3);
    assert_int_equal(config->agent.interval_ms, 1000);
    assert_true(config->agent.perf_events && config->agent.ptrace);
    assert_int_equal(config->setting_count, 0);
    config_destroy(config);
}

static void lists(UNUSED void **state)
{
    static const char *const files[] = {
        "checkpoint.names: [\"*.a\", 'b[0-9]']",
        "checkpoint:\r\n  names:\r\n    - \"*.a\"\r\n    - b[0-9]\r\n",
        "checkpoint.names: \" *.a , ,b[0-9] \"",
    };
    static const char nested[] = "checkpoint.names: [[a]]";
    char *overrides[] = {"checkpoint.names=['*.a', b]",
                         "checkpoint.log_names="};
    struct config *config;
    struct error err;

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct config *again;

        config = load_bytes(files[i], strlen(files[i]), NULL);
        again =
            config_load(NULL, config->settings, config->setting_count, NULL);
        assert_string_equal(config->checkpoint.names, "*.a,b[0-9]");
        assert_string_equal(again->checkpoint.names, "*.a,b[0-9]");
        config_destroy(again);
        config_destroy(config);
    }
    config = config_load(NULL, overrides, COUNT_OF(overrides), NULL);
    assert_string_equal(config->checkpoint.names, "*.a,b");
    assert_string_equal(config->checkpoint.log_names, "");
    config_destroy(config);
    assert_null(load_bytes(nested, strlen(nested), &err));
    assert_holds(err.text, "must be plain text");
}

static void durations(UNUSED void **state)
{
    static const struct {
        const char *text;
        int64_t ms;
    } good[] = {
        {"90", 90000},     {"90s", 90000},        {"1.5s", 1500},
        {"500ms", 500},    {"5m", 300000},        {"1h", 3600000},
        {"7d", 604800000}, {"1h30m", 5400000},    {"1 H 30 Min", 5400000},
        {".5", 500},       {"2 minutes", 120000}, {"0.29s", 290},
        {"1s500MS", 1500},
    };
    static const char *const bad[] = {
        "",    "s",   "-5",   "1h30", "1m1m", "30m1h", "1:30",  "1,5s",
        "1e3", "inf", "0x10", "5x",   "1 2",  ".",     "1.2.3s"};
    int64_t ms;

    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(value_to_duration(good[i].text, &ms));
        assert_int_equal(ms, good[i].ms);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        if (value_to_duration(bad[i], &ms))
            fail_msg("'%s' was accepted", bad[i]);
}

static void sizes(UNUSED void **state)
{
    static const struct {
        char *setting;
        int64_t bytes; /* 0 if it is refused */
    } cases[] = {
        {"retention.max_size=16MiB", 16 << 20},
        {"retention.max_size=500m", 500 << 20},
        {"retention.max_size=1.5 GB", 1536 << 20},
        {"retention.max_size=20000000", 20000000},
        {"retention.max_size=15M", 0},
        {"retention.max_size=2T", 0},
        {"retention.max_size=1Gbit", 0},
        {"retention.max_size=G", 0},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct config *config = config_load(NULL, &cases[i].setting, 1, NULL);

        assert_int_equal(config ? config->retention.max_bytes : 0,
                         cases[i].bytes);
        config_destroy(config);
    }
}

static void check_sample(const char *bytes, size_t size)
{
    struct error err = {""};
    struct config *config = load_bytes(bytes, size, &err);

    assert_string_equal(err.text, "");
    assert_int_equal(config->detect.blocked_after_ms, 90000);
    assert_false(config->agent.ptrace);
    config_destroy(config);
}

/* In either order, with and without a mark. */
static void check_as_utf16(const char *ascii)
{
    for (size_t big = 0; big < 2; big++) {
        char wide[400] = "";
        size_t size = 2;

        wide[big] = '\xff';
        wide[!big] = '\xfe';
        for (const char *p = ascii; *p; p++, size += 2)
            wide[size + big] = *p;
        check_sample(wide, size);
        check_sample(wide + 2, size - 2);
    }
}

static void ordinary_forms_mean_the_same(UNUSED void **state)
{
    static const char *const forms[] = {
        "detect:\n  blocked_after: 90s\nagent:\n  ptrace: false\n",
        "detect.blocked_after: 90\nagent.ptrace: no",
        "detect:\t\r\n\tblocked_after:\t90\t\r\n\t\r\n\t# "
        "c\r\nagent:\r\n\t\tptrace: no",
        "detect:\n    io_after: 1\n\tblocked_after: 90\nagent:\n\tptrace: no\n",
        "daemon.admins:\n\t-\ta\n\t- b\ndetect.blocked_after: "
        "90\nagent.ptrace: no",
        "\xef\xbb\xbf"
        "Detect:\r\n  BLOCKED_AFTER: 1M 30S  \r\nAgent.Ptrace: OFF\r\n",
        "---\n# note\nlog:\ndetect: {blocked_after: ' 1.5m '}\n"
        "agent.ptrace:\tFalse # why\n---\n",
        "{\"detect\": {\"blocked_after\": 90}, \"agent\": {\"ptrace\": false}}",
    };

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        check_sample(forms[i], strlen(forms[i]));
        if (*forms[i] != '\xef')
            check_as_utf16(forms[i]);
    }
}

static int keep_value(void *value, const char *name, const char *text,
                      UNUSED size_t line, UNUSED struct error *err)
{
    if (strcmp(name, "node") == 0)
        *(char **)value = xstrdup(text);
    return 0;
}

static void tabs_in_values_stay(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"\tnode:\t\"a\tb \"\t\n", "a\tb "},
        {"\tnode: 'a\n\t\t-\tb'\n", "a -\tb"},
        {"\tnode: |\n\t\ta\tb  \n\n\t\t\tc\n\t\t-\td\n\tcluster: x\n",
         "a\tb  \n\n\tc\n-\td\n"},
        {"node: |-\r\n  a\r\n  \tb\r\nlog:\r\n\tlevel: info", "a\n\tb"},
        {"log:\n\tlevel: info\nnode: |2\n  \ta\n   \tb", "\ta\n \tb"},
        {"# \xe2\x80\xa8node: >\n\ta\n\t\tb\n", "a\n\tb\n"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int fd = memfd_create("config", 0);
        char *path = xasprintf("/proc/self/fd/%d", fd);
        char *value = NULL;

        assert_true(write(fd, cases[i][0], strlen(cases[i][0])) > 0);
        assert_int_equal(config_file_read(path, keep_value, &value, NULL), 0);
        assert_string_equal(value, cases[i][1]);
        free(value);
        free(path);
        close(fd);
    }
}

static void damaged_utf16_names_its_line(UNUSED void **state)
{
    static const char half_a_pair[] = "\xff\xfe#\0\n\0\0\xd8#\0";
    struct error err;

    assert_null(load_bytes(half_a_pair, sizeof(half_a_pair) - 1, &err));
    assert_holds(err.text, ":2: invalid UTF-16");
}

static void mistakes_name_line_and_cause(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"detect:\n\n  blocked_afer: 1\n",
         ":3: unknown key 'detect.blocked_afer'; the nearest is "
         "detect.blocked_after"},
        {"detct:\n  quiet_after: 1\n", ":1: unknown key 'detct.quiet_after'; "
                                       "the nearest is detect.quiet_after"},
        {"interval: 1\n", "the nearest is agent.interval"},
        {"detect:\n  ptrace: no\n", "the nearest is agent.ptrace"},
        {"nothing: {}\n", ":1: unknown key 'nothing'"},
        {"node: a\nagent.interval: soon\n",
         ":2: agent.interval: expected a duration such as"},
        {"agent.interval: 9ms\n", "from 10ms to 10m, not '9ms'"},
        {"detect.quiet_after: 99999999999999999999999d\n", "from 100ms to 30d"},
        {"detect.startup_factor: 0.5\n", "a number from 1 to 100"},
        {"detect.pause_factor: nan\n", "a number such as"},
        {"agent.ptrace: maybe\n", "true or false"},
        {"log.level: loud\n", "one of error, warning, info, debug"},
        {"cluster:\n", ":1: cluster: expected one line"},
        {"cluster: \"a\\eb\"\n", "printable text"},
        {"cluster: \"a\\0b\"\n", "NUL"},
        {"cluster: [a]\n", "does not take a list"},
        {"cluster:\n  name: a\n", "takes one value"},
        {"detect:\n  blocked_after:5\n", "space after the colon"},
        {"#\nnode:\xc2\xa0n1\n", "no-break space"},
        {"cluster=a\n", "'key: value'"},
        {"- a\n", "'key: value'"},
        {"agent:\n  ptrace: no\nAGENT.ptrace: no\n",
         ":3: agent.ptrace is set twice, first on line 2"},
        {"detect:\n\t\tblocked_after: 1\n\tio_after: 1\n",
         ":3: not valid YAML"},
        {"node: a\n---\ncluster: b\n", ":3: a second YAML document"},
        {"node: &x a\ncluster: *x\n", ":2: aliases"},
        {"node: a\ncluster: caf\xe9\n\n", ":2: invalid"},
        {"node: 'a\n", "not valid YAML"},
        {"a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: ", "nested too deeply"},
        {"node: a\nagent.interval: 2501ms\n",
         ":2: detect.stale_after (5s) must be at least 2 times"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;

        assert_null(load_bytes(cases[i][0], strlen(cases[i][0]), &err));
        assert_holds(err.text, cases[i][1]);
    }
}

static void unreadable_files(UNUSED void **state)
{
    char *comment = xcalloc(CONFIG_FILE_MAX_BYTES + 1, 1);
    struct config *config;
    struct error err;

    assert_null(config_load("/", NULL, 0, &err));
    assert_holds(err.text, "Is a directory");
    assert_null(config_load(SOURCE_DIR "/missing.yaml", NULL, 0, &err));
    assert_holds(err.text, "missing.yaml: No such file");
    memset(comment, '#', CONFIG_FILE_MAX_BYTES + 1);
    config = load_bytes(comment, CONFIG_FILE_MAX_BYTES, &err);
    assert_non_null(config);
    assert_null(load_bytes(comment, CONFIG_FILE_MAX_BYTES + 1, &err));
    assert_holds(err.text, "over the limit of 1 MiB");
    config_destroy(config);
    free(comment);
}

static void settings_rebuild_the_configuration(UNUSED void **state)
{
    char *overrides[] = {"cluster=old", " Cluster = a=b # c ",
                         "LOG.level=Debug", "detect.pause_factor=1.5"};
    struct config *first =
        config_load(NULL, overrides, COUNT_OF(overrides), NULL);
    struct config *second =
        config_load(NULL, first->settings, first->setting_count, NULL);
    struct error err;

    assert_int_equal(first->setting_count, 3);
    assert_string_equal(second->cluster, "a=b # c");
    assert_int_equal(second->log_level, LOG_LEVEL_DEBUG);
    assert_true(second->detect.pause_factor == 1.5);
    assert_null(config_load(NULL, (char *[]){"cluster"}, 1, &err));
    assert_holds(err.text, "expected KEY=VALUE");
    config_destroy(first);
    config_destroy(second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults),
        cmocka_unit_test(lists),
        cmocka_unit_test(durations),
        cmocka_unit_test(sizes),
        cmocka_unit_test(ordinary_forms_mean_the_same),
        cmocka_unit_test(tabs_in_values_stay),
        cmocka_unit_test(damaged_utf16_names_its_line),
        cmocka_unit_test(mistakes_name_line_and_cause),
        cmocka_unit_test(unreadable_files),
        cmocka_unit_test(settings_rebuild_the_configuration),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
