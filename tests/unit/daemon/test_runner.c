#include "tests/unit/unit.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/report/field.h"
#include "daemon/actions/runner.h"

static json_t *result;

/* Takes over arguments. */
static void run(json_t *arguments, int64_t timeout_ms)
{
    struct runner *runner = runner_start(arguments, timeout_ms);

    while (!runner_result(runner))
        usleep(1000);
    json_decref(result);
    result = json_deep_copy(runner_result(runner));
    runner_destroy(runner);
    json_decref(arguments);
}

static void run_script(const char *script)
{
    run(json_pack("[sss]", "/bin/sh", "-c", script), 60000);
}

static const char *line(size_t index)
{
    return json_string_value(
        json_array_get(json_object_get(result, "output"), index));
}

static void arguments_meet_no_shell(UNUSED void **state)
{
    run(json_pack("[ssss]", "/usr/bin/printf", "<%s>\\n", "a b;$HOME", "\33*"),
        60000);
    assert_true(field_is(result, "outcome", "succeeded"));
    assert_string_equal(line(0), "<a b;$HOME>");
    assert_string_equal(line(1), "<?*>");
}

static void it_inherits_the_environment_alone(UNUSED void **state)
{
    int fd = open("/dev/null", O_RDONLY);
    sigset_t blocked;

    assert_int_equal(dup2(fd, 77), 77);
    signal(SIGPIPE, SIG_IGN);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    setenv("SITE", "atlas", 1);
    run_script("cat; test -e /dev/fd/77 || echo $SITE");
    assert_string_equal(line(0), "atlas");
    run(json_pack("[ssss]", "/bin/grep", "-E", "^Sig(Blk|Ign)",
                  "/proc/self/status"),
        60000);
    /* The C library keeps two of the higher signals to itself. */
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(
            strtoull(line(i) + strlen("SigBlk:?"), NULL, 16) & INT32_MAX, 0);
    close(fd);
    close(77);
}

static void failures_say_why(UNUSED void **state)
{
    run_script("echo denied >&2; exit 3");
    assert_true(field_is(result, "outcome", "failed"));
    assert_int_equal(field_count(result, "exit_code"), 3);
    assert_string_equal(line(0), "denied");
    run_script("kill -TERM $$");
    assert_true(field_is(result, "signal", "SIGTERM"));
    run(json_pack("[s]", "/no/such/program"), 60000);
    assert_true(
        field_is(result, "reason",
                 "the command did not start: No such file or directory"));
}

static void output_and_time_are_bounded(UNUSED void **state)
{
    run_script("head -c 1000000 /dev/zero | tr '\\0' x");
    assert_true(field_is(result, "outcome", "succeeded"));
    assert_int_equal(strlen(line(0)), RUNNER_MAX_OUTPUT_BYTES);
    run(json_pack("[s]", "/usr/bin/yes"), 100);
    assert_true(
        field_is(result, "reason", "the command outlasted action.timeout"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_meet_no_shell),
        cmocka_unit_test(it_inherits_the_environment_alone),
        cmocka_unit_test(failures_say_why),
        cmocka_unit_test(output_and_time_are_bounded),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
