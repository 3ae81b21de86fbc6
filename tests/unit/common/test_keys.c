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

static char *read_source(const char *path)
{
    FILE *file = fopen(path, "re");
    char *text = xcalloc(65536, 1);

    assert_non_null(file);
    assert_in_range(fread(text, 1, 65535, file), 1, 65534);
    fclose(file);
    return text;
}

static char *describe_values(const struct key *key)
{
    struct error text = {""};

    if (key->least)
        return xasprintf("%s to %s", key->least, key->most);
    if (key->type == KEY_COMMAND)
        return xstrdup("list of arguments");
    if (key->type == KEY_LIST)
        return xstrdup("list");
    if (key->type != KEY_CHOICE)
        return xstrdup(key->type == KEY_BOOL ? "boolean" : "text");
    for (size_t i = 0; key->choices[i]; i++)
        error_set(&text, "%s%s%s", text.text, i ? ", " : "", key->choices[i]);
    return xstrdup(text.text);
}

static void the_manual_lists_the_table(UNUSED void **state)
{
    char *page = read_source(SOURCE_DIR "/docs/configuration.md");
    size_t rows = 0;

    for (size_t i = 0; i < key_count; i++) {
        const struct key *key = &keys[i];
        char *preset = key->preset ? xasprintf("`%s` ", key->preset) : NULL;
        char *values = describe_values(key);
        char *row = xasprintf("\n| `%s` | %s| %s | %s |\n", key->name,
                              preset ? preset : "", values, key->help);

        assert_holds(page, row);
        free(row);
        free(values);
        free(preset);
    }
    for (const char *p = page; (p = strstr(p, "\n| `")); p++)
        rows++;
    assert_int_equal(rows, key_count);
    free(page);
}

static int expect_next_key(void *next, const char *name, const char *value,
                           UNUSED size_t line, UNUSED struct error *err)
{
    size_t index = (*(size_t *)next)++;

    assert_true(index < key_count);
    assert_string_equal(name, keys[index].name);
    assert_string_equal(value, keys[index].preset ? keys[index].preset : "");
    return 0;
}

static void the_sample_file_lists_the_table(UNUSED void **state)
{
    struct config *config =
        config_load(SOURCE_DIR "/etc/jobpulse.yaml", NULL, 0, NULL);
    char *text = read_source(SOURCE_DIR "/etc/jobpulse.yaml");
    int fd = memfd_create("uncommented", 0);
    char *path = xasprintf("/proc/self/fd/%d", fd);
    size_t next = 0;

    assert_non_null(config);
    assert_int_equal(config->setting_count, 0);
    for (const char *p = text; *p; p++)
        if (*p != '#' || p[1] < 'a' || p[1] > 'z')
            assert_int_equal(write(fd, p, 1), 1);
    assert_int_equal(config_file_read(path, expect_next_key, &next, NULL), 0);
    assert_int_equal(next, key_count);
    for (size_t i = 0; i < key_count; i++)
        assert_holds(text, keys[i].help);
    close(fd);
    free(path);
    free(text);
    config_destroy(config);
}

/* A bound that did not parse would be no bound. */
static void every_bound_is_a_valid_value(UNUSED void **state)
{
    struct config config = {0};
    struct error err;

    for (const struct key *key = keys; key < keys + key_count; key++) {
        if (!key->least)
            continue;
        assert_int_equal(value_store(&config, key, key->least, &err), 0);
        assert_int_equal(value_store(&config, key, key->most, &err), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manual_lists_the_table),
        cmocka_unit_test(the_sample_file_lists_the_table),
        cmocka_unit_test(every_bound_is_a_valid_value),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
