/* Stacks of real processes, through a real worker. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/unwind/frames.h"
#include "common/base/text.h"
#include "tests/unit/agent/subject.h"
#include "tests/unit/unit.h"

static const char *const builds[] = {"shapes-gcc", "shapes-gcc-O0",
                                     "shapes-clang", "shapes-clang-O0"};

static const Pb__UnwindReply *blocked(struct subject *subject, bool lines)
{
    return subject_unwind(subject, subject_blocked(subject, subject->pid),
                          lines);
}

static void assert_path(struct subject *subject, const Pb__UnwindReply *reply,
                        const char *path)
{
    assert_string_equal(subject_path(subject, reply), path);
}

/* With all registers, and with only those that /proc tells. */
static void assert_in_each_build(struct subject *subject, const char *mode,
                                 const char *path)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        subject_start(subject, builds[i], mode);
        assert_path(subject, blocked(subject, false), path);
        assert_path(subject,
                    subject_unwind(subject, subject_running(subject), false),
                    path);
    }
}

static void unwinds_with_and_without_a_frame_pointer(void **state)
{
    assert_in_each_build(*state, "plain", "main > plain > leaf");
}

static void reads_past_the_copy(void **state)
{
    assert_in_each_build(*state, "large", "main > large > leaf");
}

static void passes_over_dead_frames_in_alloca(void **state)
{
    assert_in_each_build(*state, "dynamic", "main > dynamic > grow");
}

static void crosses_code_without_rules(void **state)
{
    assert_in_each_build(*state, "bare", "main > bare > bare_block");
}

static void marks_an_unproven_caller_as_a_guess(void **state)
{
    struct subject *subject = *state;
    const Pb__UnwindReply *reply;

    subject_start(subject, "shapes-gcc", "pointer");
    do
        reply = subject_unwind(subject, subject_running(subject), false);
    while (reply->frames[0]->frame->layer == PB__LAYER__SYSTEM);
    assert_path(subject, reply, "main > pointer? > bare_spin");
}

static void unwinds_a_stripped_program(void **state)
{
    struct subject *subject = *state;

    subject_start(subject, "shapes-stripped", "dynamic");
    assert_path(subject, blocked(subject, true), "- > - > -");
    assert_non_null(subject_frame(blocked(subject, false), "_start"));
}

static void goes_through_a_signal(void **state)
{
    struct subject *subject = *state;
    const Pb__UnwindReply *reply;
    size_t signals = 0;

    assert_in_each_build(subject, "fault", "main > fault > handler > leaf");
    reply = blocked(subject, true);
    subject_assert_line(subject, reply, "fault", "shapes.c", "fault");
    for (size_t i = 1; i < reply->n_frames; i++) {
        if (reply->frames[i - 1]->frame->signal) {
            assert_string_equal(reply->frames[i]->frame->function, "fault");
            signals++;
        }
    }
    assert_int_equal(signals, 1);
}

static void reaches_the_start_of_a_thread(void **state)
{
    struct subject *subject = *state;
    const struct dirent *entry;
    uint64_t other = 0;
    uint64_t tid;
    DIR *tasks;

    subject_start(subject, "shapes-gcc-O0", "thread");
    tasks = xcheck(
        opendir(arena_printf(subject->arena, "/proc/%d/task", subject->pid)));
    while ((entry = readdir(tasks))) {
        if (text_to_number(entry->d_name, INT32_MAX, &tid) &&
            (pid_t)tid != subject->pid)
            other = tid;
    }
    closedir(tasks);
    assert_path(
        subject,
        subject_unwind(subject, subject_blocked(subject, (pid_t)other), false),
        "thread_main > leaf");
}

static void unwinds_at_any_instruction(void **state)
{
    struct subject *subject = *state;

    subject_start(subject, "shapes-gcc-O0", "tick");
    for (int i = 0; i < 200; i++) {
        const char *path = subject_path(
            subject, subject_unwind(subject, subject_running(subject), false));

        /* A linker's stub has no name. */
        if (strcmp(path, "main > tick > -") != 0)
            assert_string_equal(path, "main > tick");
    }
}

static void keeps_both_ends_of_a_deep_stack(void **state)
{
    struct subject *subject = *state;
    const Pb__UnwindReply *reply;
    const char *path;

    subject_start(subject, "shapes-gcc", "recurse");
    reply = blocked(subject, true);
    path = subject_path(subject, reply);
    assert_int_equal(reply->n_frames, FRAMES_MAX);
    assert_true(text_starts_with(path, "main > recurse > recurse"));
    assert_non_null(strstr(path, "recurse > leaf"));
}

static void assert_plain_lines(struct subject *subject)
{
    static const char *const functions[] = {"leaf", "inner_inline",
                                            "outer_inline", "plain", "main"};
    const Pb__UnwindReply *reply = blocked(subject, true);

    /* Fortified headers inline a wrapper of read(). */
    assert_true(
        text_starts_with(subject_path(subject, reply),
                         "main > plain > outer_inline > inner_inline > leaf"));
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        subject_assert_line(subject, reply, functions[i], "shapes.c",
                            functions[i]);
    assert_int_equal(subject_frame(reply, "inner_inline")->address,
                     subject_frame(reply, "plain")->address);
    assert_int_equal(subject_frame(reply, "inner_inline")->sp,
                     subject_frame(reply, "plain")->sp);
}

static void expands_inlined_functions_with_lines(void **state)
{
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        subject_start(*state, builds[i], "plain");
        assert_plain_lines(*state);
        assert_null(subject_frame(blocked(*state, false), "leaf")->frame->file);
    }
}

static void finds_a_separate_debug_file(void **state)
{
    subject_start(*state, "shapes-split-sha1", "plain");
    assert_plain_lines(*state);
    subject_start(*state, "shapes-split-none", "plain");
    assert_plain_lines(*state);
}

static void refuses_another_builds_debug_file(void **state)
{
    struct subject *subject = *state;

    subject_copy(subject, "shapes-clang", "shapes-split-sha1.debug");
    subject_copy(subject, "shapes-clang", "shapes-split-none.debug");
    subject_start(subject, subject_copy(subject, "shapes-split-sha1", "a"),
                  "plain");
    assert_path(subject, blocked(subject, true), "- > - > -");
    subject_start(subject, subject_copy(subject, "shapes-split-none", "b"),
                  "plain");
    assert_path(subject, blocked(subject, true), "- > - > -");
}

static void names_cxx_functions(void **state)
{
    static const char *const solvers[] = {"solver-gcc", "solver-clang"};
    struct subject *subject = *state;

    for (size_t i = 0; i < COUNT_OF(solvers); i++) {
        const Pb__UnwindReply *reply;

        subject_start(subject, solvers[i], NULL);
        assert_path(subject, blocked(subject, false),
                    "main > ocean::step<double>");
        reply = blocked(subject, true);
        subject_assert_line(subject, reply, "ocean::step<double>", "solver.cpp",
                            "step");
        subject_assert_line(subject, reply, "ocean::Grid<double>::exchange",
                            "solver.cpp", "exchange");
        subject_assert_line(subject, reply,
                            "ocean::(anonymous namespace)::settle",
                            "solver.cpp", "settle");
    }
}

static void names_fortran_procedures(void **state)
{
    struct subject *subject = *state;
    const Pb__UnwindReply *reply;

    subject_start(subject, "tide", NULL);
    assert_path(subject, blocked(subject, false),
                "main > MAIN__ > waves::advance > hold");
    reply = blocked(subject, true);
    assert_path(subject, reply, "main > tide > waves::advance > hold");
    subject_assert_line(subject, reply, "waves::advance", "tide.f90",
                        "advance");
    subject_assert_line(subject, reply, "tide", "tide.f90", "tide");
}

static void notices_a_new_library(void **state)
{
    struct subject *subject = *state;

    subject_copy(subject, "libmpi.so.7.1", "libmpi.so.7.1");
    subject_start(subject, "shapes-gcc", "plugin");
    assert_path(subject, blocked(subject, false), "main > plugin > leaf");
    subject_advance(subject);
    assert_path(subject, blocked(subject, false),
                "main > plugin > MPI_Barrier > progress");
}

static void is_not_misled_by_replaced_files(void **state)
{
    struct subject *subject = *state;
    const char *library =
        subject_copy(subject, "libmpi.so.7.1", "libmpi.so.7.1");
    const char *program = subject_copy(subject, "shapes-gcc", "program");

    subject_start(subject, program, "plugin");
    subject_advance(subject);
    assert_int_equal(unlink(library), 0);
    assert_int_equal(unlink(program), 0);
    subject_copy(subject, "shapes-clang", "libmpi.so.7.1");
    subject_copy(subject, "shapes-clang", "program");
    assert_path(subject, blocked(subject, false), "main > plugin > - > -");
}

static void unwinds_after_the_process_has_died(void **state)
{
    struct subject *subject = *state;
    struct snapshot snapshot;

    subject_start(subject, "shapes-gcc", "plain");
    assert_non_null(subject_ask(subject, PB__TASK__INSPECT, NULL, false));
    subject_blocked(subject, subject->pid);
    snapshot = subject_running(subject);
    subject_end(subject);
    assert_path(subject, subject_unwind(subject, snapshot, false),
                "main > plain > leaf");
}

static void admits_a_truncated_stack(void **state)
{
    struct subject *subject = *state;
    struct snapshot snapshot;

    subject_start(subject, "shapes-gcc", "large");
    assert_non_null(subject_ask(subject, PB__TASK__INSPECT, NULL, false));
    snapshot = subject_blocked(subject, subject->pid);
    subject_end(subject);
    assert_path(subject, subject_unwind(subject, snapshot, false),
                "... > large > leaf");
}

static void survives_garbage(void **state)
{
    struct subject *subject = *state;
    unsigned short seed[3] = {1, 2, 3};
    struct snapshot real;

    subject_start(subject, "shapes-gcc-O0", "plain");
    real = subject_blocked(subject, subject->pid);
    for (int round = 0; round < 1000; round++) {
        const uint64_t bases[] = {0, INT64_MAX, real.registers.pc,
                                  real.registers.value[arch.sp]};
        struct snapshot garbage = real;
        uint64_t words[ARCH_MAX_REGISTERS + 1 + 64];

        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = bases[nrand48(seed) % 4] +
                       (uint64_t)(jrand48(seed) >> (14 + nrand48(seed) % 18));
        memcpy(garbage.registers.value, words, sizeof(real.registers.value));
        garbage.registers.pc = words[ARCH_MAX_REGISTERS];
        garbage.registers.known |= (uint64_t)jrand48(seed);
        memcpy(garbage.stack, words, sizeof(words));
        garbage.size = (size_t)nrand48(seed) % real.size;
        assert_int_equal(
            subject_unwind(subject, garbage, round % 2)->frames[0]->address,
            garbage.registers.pc);
    }
    real.registers.value[arch.sp] = UINT64_MAX - 3;
    assert_false(subject_unwind(subject, real, false)->complete);
    real.registers.known = 0;
    assert_null(subject_ask(subject, PB__TASK__UNWIND, &real, false));
    assert_non_null(strstr(subject->err.text, "stack pointer is unknown"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SUBJECT_TEST(unwinds_with_and_without_a_frame_pointer),
        SUBJECT_TEST(reads_past_the_copy),
        SUBJECT_TEST(passes_over_dead_frames_in_alloca),
        SUBJECT_TEST(crosses_code_without_rules),
        SUBJECT_TEST(marks_an_unproven_caller_as_a_guess),
        SUBJECT_TEST(unwinds_a_stripped_program),
        SUBJECT_TEST(goes_through_a_signal),
        SUBJECT_TEST(reaches_the_start_of_a_thread),
        SUBJECT_TEST(unwinds_at_any_instruction),
        SUBJECT_TEST(keeps_both_ends_of_a_deep_stack),
        SUBJECT_TEST(expands_inlined_functions_with_lines),
        SUBJECT_TEST(finds_a_separate_debug_file),
        SUBJECT_TEST(refuses_another_builds_debug_file),
        SUBJECT_TEST(names_cxx_functions),
        SUBJECT_TEST(names_fortran_procedures),
        SUBJECT_TEST(notices_a_new_library),
        SUBJECT_TEST(is_not_misled_by_replaced_files),
        SUBJECT_TEST(unwinds_after_the_process_has_died),
        SUBJECT_TEST(admits_a_truncated_stack),
        SUBJECT_TEST(survives_garbage),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
