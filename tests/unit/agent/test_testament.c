#include "tests/unit/unit.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/death/status.h"
#include "agent/death/testament.h"

#define OUTPUT_SIZE 2048
#define KILLED_BY(signal) W_EXITCODE(0, signal)
#define EXITED(code) W_EXITCODE(code, 0)

static const struct fate {
    const char *name;
    int status;  /* by the last words alone */
    int handled; /* the si_code of a handled fault that they keep, or 0 */
    bool finalized;
    bool aborted;
    int told;
} fates[] = {
    {"fault", .status = KILLED_BY(SIGSEGV)},
    {"abort", .status = KILLED_BY(SIGABRT)},
    {"sent", .status = KILLED_BY(SIGBUS)},
    {"threads", .status = KILLED_BY(SIGSEGV)},
    {"descriptors", .status = KILLED_BY(SIGSEGV)},
    {"overflow", .status = KILLED_BY(SIGSEGV)},
    {"overflow-handled", KILLED_BY(SIGSEGV), .handled = SEGV_MAPERR},
    {"one-shot", KILLED_BY(SIGSEGV), .handled = SEGV_MAPERR},
    {"raises", KILLED_BY(SIGSEGV), .handled = SEGV_MAPERR},
    {"raises-unseen", KILLED_BY(SIGSEGV), .handled = SEGV_MAPERR},
    {"passes-on", KILLED_BY(SIGSEGV), .handled = SEGV_MAPERR},
    {"chained", EXITED(9), .handled = SEGV_MAPERR},
    {"chained-seen", EXITED(9), .handled = SI_TKILL},
    {"aborts", KILLED_BY(SIGABRT), .handled = SEGV_MAPERR},
    {"jumps", .status = LIFE_NO_STATUS},
    {"finalizes", EXITED(4), SEGV_MAPERR, .finalized = true},
    {"routine", EXITED(0), SEGV_ACCERR, .finalized = true},
    {"routine-fault", KILLED_BY(SIGSEGV), .handled = SEGV_ACCERR},
    {"ignored", EXITED(0), .finalized = true},
    {"child", EXITED(0), .finalized = true},
    {"told", EXITED(9), .told = SIGTERM},
    {"exit", .status = EXITED(3)},
    {"mpi-abort", EXITED(7), .aborted = true},
    {"pmi-abort", EXITED(6), .aborted = true},
};

struct run {
    struct life *life; /* has ended, and has no status */
    int status;
    char output[OUTPUT_SIZE];
};

/* With watched, it acts as an agent that looks every now and then. */
static struct run run_mortal(const char *fate, const char *mode, bool watched)
{
    char *environment[] = {"PMI_FD=1", watched ? WORDS_WATCHED "=1" : NULL,
                           NULL};
    int64_t born_ns = life_now_ns();
    struct run run = {0};
    int input[2];
    int output[2];
    pid_t pid;

    assert_int_equal(pipe2(input, O_CLOEXEC) | pipe2(output, O_CLOEXEC), 0);
    pid = fork();
    if (pid == 0) {
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        execle(BUILD_DIR "/tests/mortal", "mortal", fate, mode, NULL,
               environment);
        _exit(127);
    }
    close(output[1]);
    run.life = life_create(pid, getpid(), born_ns);
    while (watched && run.life->words < 0 && !status_has_ended(run.life)) {
        usleep(10000);
        testament_secure(run.life, life_now_ns());
    }
    close(input[0]);
    close(input[1]);
    assert_int_equal(waitpid(pid, &run.status, 0), pid);
    run.life->exited_ns = life_now_ns();
    assert_true(read(output[0], run.output, OUTPUT_SIZE - 1) >= 0);
    close(output[0]);
    return run;
}

static void expect_program(const struct layout *layout)
{
    struct arena *arena = arena_create();

    assert_true(layout->count > 0);
    assert_non_null(
        strstr((char *)layout_list(layout, arena)[0]->path.data, "/mortal"));
    arena_destroy(arena);
}

static void check_words(const struct fate *fate, const struct life *life)
{
    assert_int_equal(life->status, fate->status);
    assert_int_equal(life->handled.code, fate->handled);
    assert_true(life->knows_finalized);
    assert_int_equal(life->finalized, fate->finalized);
    assert_int_equal(life->aborted, fate->aborted);
    assert_int_equal(life->told_signal, fate->told);
    if ((fate->finalized && !fate->handled) || fate->status == LIFE_NO_STATUS)
        return;
    assert_true(life->last.sample.stack_bytes > 0);
    assert_true(life->last.at_ns < life->exited_ns);
    expect_program(&life->layout);
}

static void test_each_end_is_recorded_and_unchanged(void **state UNUSED)
{
    for (size_t i = 0; i < COUNT_OF(fates); i++) {
        struct run plain = run_mortal(fates[i].name, "plain", false);
        struct run probed = run_mortal(fates[i].name, "probed", true);

        print_message("%s\n", fates[i].name);
        assert_int_equal(probed.status, plain.status);
        assert_string_equal(probed.output, plain.output);
        testament_read(probed.life);
        check_words(&fates[i], probed.life);
        life_destroy(plain.life);
        life_destroy(probed.life);
    }
}

static void test_a_rank_dies_though_no_agent_comes(void **state UNUSED)
{
    struct run run = run_mortal("fault", "probed", false);

    assert_int_equal(run.status, KILLED_BY(SIGSEGV));
    life_destroy(run.life);
}

static uint32_t next_random(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*seed >> 32);
}

static void scramble(void *bytes, size_t size, uint64_t *seed)
{
    for (uint32_t i = next_random(seed) % 4; i > 0; i--)
        ((uint8_t *)bytes)[next_random(seed) % size] =
            (uint8_t)next_random(seed);
}

static void test_words_may_hold_anything(void **state UNUSED)
{
    struct run run = run_mortal("aborts", "probed", true);
    struct words *real = xcalloc(2, sizeof(*real));
    struct words *forged = real + 1;
    const size_t head = offsetof(struct words_moment, registers);
    uint64_t seed = 1;

    assert_int_equal(pread(run.life->words, real, sizeof(*real), 0),
                     sizeof(*real));
    for (int i = 0; i < 2000; i++) {
        struct life *life = life_create(1, 0, run.life->born_ns);

        life->exited_ns = run.life->exited_ns;
        *forged = *real;
        scramble(forged, offsetof(struct words, handled) + head, &seed);
        scramble(&forged->last, head, &seed);
        scramble(forged->maps, real->maps_bytes, &seed);
        testament_apply(forged, life);
        assert_in_range(life->last.at_ns, 0, life->exited_ns);
        assert_in_range(life->last.sample.stack_bytes, 0, WORDS_STACK_BYTES);
        assert_in_range(life->handled.sample.stack_bytes, 0, WORDS_STACK_BYTES);
        assert_true(!life->last.signal || life_is_fault(life->last.signal));
        assert_true(forged->version == WORDS_VERSION || !life->testified);
        life_destroy(life);
    }
    free(real);
    life_destroy(run.life);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_end_is_recorded_and_unchanged),
        cmocka_unit_test(test_a_rank_dies_though_no_agent_comes),
        cmocka_unit_test(test_words_may_hold_anything),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
