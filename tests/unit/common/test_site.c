#include "common/config/site.h"

#include "tests/unit/unit.h"

static void addresses_are_completed(UNUSED void **state)
{
    static const struct {
        struct web_config config;
        const char *listen, *url, *path;
        bool loopback;
    } cases[] = {
        {{"8080", NULL, 0}, "127.0.0.1:8080", "http://127.0.0.1:8080/", "/", 1},
        {{"Localhost", NULL, 0},
         "127.0.0.1:7472",
         "http://127.0.0.1:7472/",
         "/",
         1},
        {{"::1", NULL, 0}, "[::1]:7472", "http://[::1]:7472/", "/", 1},
        {{"head:80", NULL, 0}, "head:80", "http://head:80/", "/", 0},
        {{"*", "https://a.org", 0}, "*:7472", "https://a.org/", "/", 0},
        {{"*", "https://a.org/b/c/", 0},
         "*:7472",
         "https://a.org/b/c/",
         "/b/c/",
         0},
        {{"OFF", "https://a.org/b", 0}, "", "", "/", 0},
    };
    struct site site;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(site_read(&cases[i].config, &site, NULL), 0);
        assert_string_equal(site.listen, cases[i].listen);
        assert_string_equal(site.url, cases[i].url);
        assert_string_equal(site_path(&site), cases[i].path);
        assert_int_equal(site.loopback, cases[i].loopback);
    }
}

static void what_would_break_a_link_is_refused(UNUSED void **state)
{
    static const struct web_config cases[] = {
        {"0", NULL, 0},
        {"70000", NULL, 0},
        {"http://head:80", NULL, 0},
        {"80", "http://ann:secret@head/", 0},
        {"80", "http://head/?a=b", 0},
        {"80", "http://head/a|b", 0},
    };
    struct site site;

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(site_read(&cases[i], &site, NULL), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_completed),
        cmocka_unit_test(what_would_break_a_link_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
