#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "common/wire/tunnel.h"

static void any_bytes_fit_a_short_line(UNUSED void **state)
{
    struct evbuffer *buffer = evbuffer_new();
    uint8_t bytes[TUNNEL_LINE_BYTES];
    struct tunnel_line line;

    for (size_t i = 0; i < sizeof(bytes); i++)
        bytes[i] = (uint8_t)i;
    for (size_t size = 0; size <= sizeof(bytes); size++) {
        evbuffer_add_printf(buffer, "a prolog's unfinished line");
        tunnel_write(buffer, "99999", bytes, size);
        assert_true(evbuffer_get_length(buffer) < 1024);
        assert_true(tunnel_read(buffer, &line));
        assert_string_equal(line.tasks, "99999");
        assert_int_equal(line.size, size);
        assert_memory_equal(line.bytes, bytes, size);
        free(line.text);
    }
    evbuffer_free(buffer);
}

static void other_lines_stay_text(UNUSED void **state)
{
    char too_long[2000] = "@jobpulse 1 ";
    const char *const texts[] = {
        "srun: error: no", "@jobpulse 1",      "@jobpulse 1 ????",
        "@jobpulse 1 =",   "@jobpulse 1 ====", too_long};
    struct evbuffer *buffer = evbuffer_new();
    struct tunnel_line line;

    memset(too_long + strlen(too_long), 'A', 1600);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        evbuffer_add_printf(buffer, "%s", texts[i]);
        assert_false(tunnel_read(buffer, &line));
        evbuffer_add_printf(buffer, "\n");
        assert_true(tunnel_read(buffer, &line));
        assert_null(line.tasks);
        assert_string_equal(line.text, texts[i]);
        free(line.text);
    }
    evbuffer_free(buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bytes_fit_a_short_line),
        cmocka_unit_test(other_lines_stay_text)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
