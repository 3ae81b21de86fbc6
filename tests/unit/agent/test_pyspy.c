#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/python/pyspy.h"
#include "agent/python/transcript.h"
#include "tests/unit/unit.h"

#define FRAME "{\"name\": \"f\", \"filename\": \"/a.py\", \"line\": 3}"

/* A directory with a script that stands in for py-spy. */
struct place {
    struct arena *arena;
    char *directory;
    char *program;
    struct error err;
};

static int make_place(void **state)
{
    struct arena *arena = arena_create();
    struct place *place = arena_alloc(arena, 1, sizeof(*place));

    place->arena = arena;
    place->directory = mkdtemp(arena_strdup(arena, "/tmp/pyspy-XXXXXX"));
    place->program = arena_printf(arena, "%s/py-spy", place->directory);
    *state = place;
    return place->directory ? 0 : -1;
}

static int remove_place(void **state)
{
    struct place *place = *state;

    unlink(place->program);
    rmdir(place->directory);
    arena_destroy(place->arena);
    return 0;
}

static void install(const struct place *place, const char *commands)
{
    FILE *file = xcheck(fopen(place->program, "w"));

    fprintf(file, "#!/bin/sh\n%s\n", commands);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(chmod(place->program, 0755), 0);
}

static Pb__PythonReply *dump(struct place *place, uint32_t timeout_ms)
{
    Pb__PythonRequest request = PB__PYTHON_REQUEST__INIT;
    uint32_t pid = (uint32_t)getpid();

    request.program = "py-spy";
    request.search = arena_printf(place->arena, ":.:%s", place->directory);
    request.timeout_ms = timeout_ms;
    request.pids = &pid;
    request.n_pids = 1;
    return pyspy_dump(&request, place->arena, &place->err);
}

static void what_it_prints_is_checked(void **state)
{
    static const char *const cases[][2] = {
        {"echo \"$1 $2 $3\" >&2; echo more", "dump --nonblocking --json"},
        {"echo '{}'", "{}"},
        {"exit 1", "it printed no dump"},
        {"exec yes", "it printed too much"},
    };
    struct place *place = *state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        install(place, cases[i][0]);
        assert_string_equal(dump(place, 30000)->scripts[0]->error, cases[i][1]);
    }
    install(place, "exec sleep 100");
    assert_string_equal(dump(place, 50)->scripts[0]->error,
                        "it gave no answer in time");
}

static void only_a_guarded_program_is_run(void **state)
{
    struct place *place = *state;

    assert_int_equal(dump(place, 30000)->n_scripts, 0);
    install(place, "echo '[{\"frames\": [" FRAME "]}]'");
    assert_int_equal(dump(place, 30000)->scripts[0]->threads[0]->n_frames, 1);
    assert_int_equal(chmod(place->directory, 0777), 0);
    assert_null(dump(place, 30000));
    assert_non_null(strstr(place->err.text, place->directory));
    assert_int_equal(chmod(place->directory, 0755), 0);
    assert_int_equal(chmod(place->program, 0757), 0);
    assert_null(dump(place, 30000));
    assert_int_equal(chmod(place->program, 0755), 0);
    if (chown(place->program, getuid() + 1, (gid_t)-1) == 0)
        assert_null(dump(place, 30000));
}

static void a_deep_stack_keeps_both_ends(void **state)
{
    struct place *place = *state;
    Pb__Script script = PB__SCRIPT__INIT;
    const char *frames = FRAME;
    const char *text;

    for (int i = 0; i < 10; i++)
        frames = arena_printf(place->arena, "%s, %s", frames, frames);
    text = arena_printf(
        place->arena,
        "[{\"thread_name\": \"MainThread\", \"os_thread_id\": null, "
        "\"frames\": [{\"name\": \"in\", \"filename\": \"<frozen os>\", "
        "\"line\": -1}, 7, %s, {\"name\": \"out\", \"filename\": \"/a.py\"}]},"
        "{\"os_thread_id\": 9, \"frames\": [" FRAME "]}, {\"frames\": 1}]",
        frames);
    script.pid = 8;
    assert_true(transcript_read(text, strlen(text), &script, place->arena));
    assert_true(transcript_validate(&script));
    assert_int_equal(script.n_threads, 2);
    assert_int_equal(script.threads[0]->tid, 8);
    assert_int_equal(script.threads[0]->n_frames, TRANSCRIPT_MAX_DEPTH - 1);
    assert_int_equal(script.threads[0]->frames[0]->line, 0);
    assert_int_equal(script.threads[0]->frames[0]->layer, PB__LAYER__SYSTEM);
    assert_string_equal(
        script.threads[0]->frames[TRANSCRIPT_MAX_DEPTH - 2]->function, "out");
}

#define PLACE_TEST(test)                                                       \
    cmocka_unit_test_setup_teardown(test, make_place, remove_place)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PLACE_TEST(what_it_prints_is_checked),
        PLACE_TEST(only_a_guarded_program_is_run),
        PLACE_TEST(a_deep_stack_keeps_both_ends),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
