#include <errno.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/arena.h"
#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "tests/unit/unit.h"

static void arena_memory_is_zeroed_aligned_and_separate(void **state UNUSED)
{
    struct arena *arena = arena_create();
    char *blocks[100];

    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        blocks[i] = arena_alloc(arena, i, 23);
        assert_int_equal((uintptr_t)blocks[i] % alignof(max_align_t), 0);
        for (size_t j = 0; j < i * 23; j++)
            assert_int_equal(blocks[i][j], 0);
        memset(blocks[i], (int)i, i * 23);
    }
    for (size_t i = 1; i < COUNT_OF(blocks); i++)
        assert_int_equal(blocks[i][0] + blocks[i][i * 23 - 1], 2 * i);
    assert_null(arena_strdup(arena, NULL));
    assert_string_equal(arena_take(arena, xasprintf("%d", 42)), "42");
    arena_destroy(arena);
}

static void arena_arrays_keep_their_elements(void **state UNUSED)
{
    struct arena *arena = arena_create();
    size_t *array = NULL;
    size_t count = 0;

    for (size_t i = 0; i < 1000; i++)
        ARENA_APPEND(arena, array, count, i);
    for (size_t i = 0; i < 1000; i++)
        assert_int_equal(array[i], i);
    arena_destroy(arena);
}

static void a_size_that_overflows_ends_the_program(void **state UNUSED)
{
    pid_t child = fork();
    int status;

    if (child == 0) {
        close(STDERR_FILENO);
        arena_alloc(arena_create(), SIZE_MAX / 2 + 2, 2);
        _exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), EXIT_FAILURE);
}

static void times_are_written_and_read(void **state UNUSED)
{
    static const char *const bad[] = {
        NULL,
        "",
        "2026-03-01",
        "2026-03-01T10:00:02Z",
        "2026-03-01T10:00:02.12Z",
        "2026-03-01T10:00:02.120",
        "2026-13-01T10:00:02.120Z",
    };
    char text[CLOCK_TEXT_SIZE];

    assert_string_equal(clock_format(1772359202007, text),
                        "2026-03-01T10:00:02.007Z");
    assert_int_equal(clock_parse(text), 1772359202007);
    assert_string_equal(clock_format(-5, text), "1970-01-01T00:00:00.000Z");
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(clock_parse(bad[i]), -1);
}

static void errors_can_wrap_themselves(void **state UNUSED)
{
    struct error err;

    errno = ENOENT;
    assert_int_equal(error_set(&err, "cause"), -1);
    error_set(&err, "reading: %s", err.text);
    assert_string_equal(err.text, "reading: cause");
    assert_int_equal(errno, ENOENT);
    assert_int_equal(error_set(NULL, "ignored"), -1);
}

static void hashes_are_fnv_1a(void **state UNUSED)
{
    assert_int_equal(hash_bytes(HASH_START, "a", 1), 0xaf63dc4c8601ec8c);
    assert_int_equal(hash_bytes(HASH_START, "foobar", 6), 0x85944171f73967e8);
    assert_int_equal(hash_text(HASH_START, NULL),
                     hash_bytes(HASH_START, "", 1));
    assert_int_equal(hash_text(HASH_START, "a"),
                     hash_bytes(HASH_START, "a", 2));
    assert_int_equal(hash_number(HASH_START, 0x0201),
                     hash_bytes(HASH_START, "\1\2\0\0\0\0\0", 8));
}

static void logs_are_filtered_and_scrubbed(void **state UNUSED)
{
    FILE *file = tmpfile();
    int saved = dup(STDERR_FILENO);
    struct log_gate gate = {0};
    char text[200] = "";

    dup2(fileno(file), STDERR_FILENO);
    log_init("test", LOG_LEVEL_WARNING);
    log_info("hidden");
    log_warning("job %s", "a\nb");
    for (int i = 0; i < 4; i++) {
        gate.opens_ms -= i == 3 ? LOG_SELDOM_MS : 0;
        log_seldom(&gate, LOG_LEVEL_ERROR, "try %d", i);
    }
    dup2(saved, STDERR_FILENO);
    close(saved);
    assert_true(pread(fileno(file), text, sizeof(text) - 1, 0) > 0);
    assert_string_equal(text, "test: job a?b\ntest: try 0\ntest: try 3 (and 2 "
                              "times since it was last said)\n");
    fclose(file);
}

static void scrubbing_leaves_only_printable_utf8(void **state UNUSED)
{
    static const char *const cases[][2] = {
        {"größe 計算 \xf0\x9f\x99\x82", "größe 計算 \xf0\x9f\x99\x82"},
        {"\033[2J\t\r\n\x7f", "?[2J????"},
        {"\xc2\x9b", "??"},           /* a one-character escape */
        {"\xe2\x80\xa8", "???"},      /* a line separator */
        {"\xc0\xaf", "??"},           /* overlong */
        {"\xed\xa0\x80", "???"},      /* a surrogate */
        {"\xf4\x90\x80\x80", "????"}, /* past the last character */
        {"a\xe8\xa8", "a??"},         /* cut short */
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = xstrdup(cases[i][0]);

        assert_string_equal(text_scrub(text), cases[i][1]);
        free(text);
    }
    assert_null(text_scrub(NULL));
}

static void numbers_are_strict(void **state UNUSED)
{
    static const char *const bad[] = {
        NULL, "", "-1", "+1", " 1", "1x", "18446744073709551616"};
    uint64_t number = 0;

    assert_true(text_to_number("18446744073709551615", UINT64_MAX, &number));
    assert_int_equal(number, UINT64_MAX);
    assert_true(text_to_number("010", 10, &number));
    assert_false(text_to_number("11", 10, &number));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(text_to_number(bad[i], UINT64_MAX, &number));
    assert_int_equal(number, 10);
}

static void small_text_helpers(void **state UNUSED)
{
    assert_true(text_equal(NULL, NULL));
    assert_false(text_equal("", NULL));
    assert_true(text_starts_with("abc", "ab"));
    assert_false(text_starts_with("a", "ab"));
    assert_string_equal(text_basename("/a/b.c"), "b.c");
    assert_string_equal(text_basename("b.c"), "b.c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_memory_is_zeroed_aligned_and_separate),
        cmocka_unit_test(arena_arrays_keep_their_elements),
        cmocka_unit_test(a_size_that_overflows_ends_the_program),
        cmocka_unit_test(times_are_written_and_read),
        cmocka_unit_test(errors_can_wrap_themselves),
        cmocka_unit_test(hashes_are_fnv_1a),
        cmocka_unit_test(logs_are_filtered_and_scrubbed),
        cmocka_unit_test(scrubbing_leaves_only_printable_utf8),
        cmocka_unit_test(numbers_are_strict),
        cmocka_unit_test(small_text_helpers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
