#include <stdio.h>
#include <string.h>

#include "cli/analyze/analysis.h"
#include "cli/analyze/formats/forms.h"
#include "cli/analyze/gather/owner.h"
#include "cli/analyze/gather/reader.h"
#include "tests/unit/unit.h"

/* Each line, its format, and "function|module|file|line" of its frame. */
static const struct {
    const char *text;
    const struct format *format;
    const char *frame;
} frames[] = {
    {"#1 0x00007f10aa4410f0 in PMPI_Bcast () from /l/libmpi.so.40.30.4",
     &format_gdb, "PMPI_Bcast|libmpi.so.40||0"},
    {"#2 a::Grid<double, 3>::norm (s=0x40 \"a) at b:1\", n=8) at g.hpp:77",
     &format_gdb, "a::Grid<double, 3>::norm||g.hpp|77"},
    {"#2 0x401d22 in f (s=0x40 \"a) from b\") at g.c:7", &format_gdb,
     "f||g.c|7"},
    {"#3 0x401d22 in (anonymous namespace)::step(int, void (*)(int)) const ()",
     &format_gdb, "(anonymous namespace)::step|||0"},
    {"#3 0x401d22 in A::operator() (this=0x1) at a.cc:3", &format_gdb,
     "A::operator()||a.cc|3"},
    {"#3 0x401d22 in operator< (a=1, b=2) at a.cc:3", &format_gdb,
     "operator<||a.cc|3"},
    {"#3 0x401d22 in void run<int>(int) [clone .isra.0] ()", &format_gdb,
     "run<int>|||0"},
    {"#0 0x7f10 in pthread_cond_wait@@GLIBC_2.3.2 () from /l/libc.so.6",
     &format_gdb, "pthread_cond_wait|libc.so.6||0"},
    {"#4 0x0000000000401d22 in ?? ()", &format_gdb, "|||0"},
    {"#2 0x402a10 step.part.0 - /u/tide", &format_eu_stack, "step|tide||0"},
    {"#1 0x7f10aa01b999 - /l/libc.so.6", &format_eu_stack, "|libc.so.6||0"},
    {"#1 0x402a10 in __ocean_MOD_advect at /u/o.F90:212", &format_gfortran,
     "ocean::advect||/u/o.F90|212"},
    {"tide.exe 0000000000402A10 ocean_mp_advect_ 212 o.F90", &format_intel,
     "ocean::advect|tide.exe|o.F90|212"},
    {"[ 1] ./tide(_ZN4tide4stepEv+0x4c)[0x402a10]", &format_open_mpi,
     "tide::step|tide||0"},
    {"[ 3] [0x1]", &format_open_mpi, "|||0"},
    {"1 0x0000000000002a10 step() /u/t.c:31", &format_ucx, "step||/u/t.c|31"},
    {"frame #1: 0x3a10 tide`step [inlined] swap(n=8) at t.c:22:5", &format_lldb,
     "swap|tide|t.c|22"},
    {"frame #0: 0x2c10 libmpi.40.dylib`MPI_Waitall + 132", &format_lldb,
     "MPI_Waitall|libmpi.40.dylib||0"},
    {"<module> (train.py:140)", &format_py_spy, "<module>||train.py|140"},
    {"File \"/a b/t.py\", line 88 in save", &format_faulthandler,
     "save||/a b/t.py|88"},
    {"File \"t.py\", line 88, in save", &format_traceback, "save||t.py|88"},
    {"frame #1: c10d::wait() + 0x96 (0x7f10 in /l/libtorch.so)", &format_torch,
     "c10d::wait|libtorch.so||0"},
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void frames_are_read(void **state UNUSED)
{
    struct arena *arena = arena_create();
    struct frames *table = frames_create(arena);

    for (size_t i = 0; i < COUNT_OF(frames); i++) {
        struct clue clue = clue_read(frames[i].text, NULL);
        const Pb__Frame *frame;

        if (clue.kind != CLUE_FRAME || clue.format != frames[i].format)
            fail_msg("misread: %s", frames[i].text);
        frame = &frames_get(table, &clue)->wire;
        assert_string_equal(arena_printf(arena, "%s|%s|%s|%u",
                                         or_empty(frame->function),
                                         or_empty(frame->module),
                                         or_empty(frame->file), frame->line),
                            frames[i].frame);
    }
    frames_destroy(table);
    arena_destroy(arena);
}

static void prose_is_not_understood(void **state UNUSED)
{
    static const char *const lines[] = {
        "#12 is the same problem (see above)",
        "#3 fixed (finally)",
        "we add a 12 b",
        "rank 3: starting",
        "It waits for rank 3:",
        "All but rank 0:",
        "Rank 0 prints nothing. Another one shows:",
        "Rank 1 is here, and rank 2:",
        "local rank 3:",
        "rank = 2",
        "Rank 0 of 4",
        "I ran it with 32 ranks and got:",
    };

    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        if (clue_read(lines[i], NULL).kind != CLUE_NONE)
            fail_msg("understood: %s", lines[i]);
    }
}

static void ranks_come_from_headings_and_names(void **state UNUSED)
{
    static const char *const headings[][2] = {
        {"Rank 3:", "3"},
        {"=== rank 3 (pid 5100) on cn07 ===", "3"},
        {"It hangs. Ranks 5, 2 and 7 to 9 are in:", "2,5,7-9"},
        {"The other ranks (2-7) show:", "2-7"},
        {"I attached to rank 12 and got:", "12"},
        {"Ranks 7-2:", ""},
        {"Rank 99999999999999999999:", ""},
        {"srun: error: n1: tasks 0-2,4: Killed", "0-2,4"},
    };
    static const char *const paths[][2] = {
        {"a/rank_3.txt", "3"},  {"bt.Rank03", "3"},   {"1/rank.4/stderr", "4"},
        {"Backtrace.12", "12"}, {"gdb_5100.txt", ""}, {"frank3.txt", ""},
        {"rank0-3.txt", ""},    {"rank3/log", ""},    {"ranks8.log", ""},
    };
    struct arena *arena = arena_create();

    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        struct clue clue = clue_read(headings[i][0], NULL);
        struct owner owner = owner_of_clue(&clue, arena);

        assert_string_equal(rankset_text(&owner.ranks, arena), headings[i][1]);
    }
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct owner owner = owner_of_path(paths[i][0], arena);

        assert_string_equal(rankset_text(&owner.ranks, arena), paths[i][1]);
    }
    arena_destroy(arena);
}

static const char *const others[] = {
    "Thread 2 (Thread 0x7f10 (LWP 5102) \"tide\"):",
    "Thread 1 (Thread 0x7f20 (LWP 5100) \"tide\"):",
    "* thread #1, name = 'tide', stop reason = signal SIGSEGV",
    "Program received signal SIGFPE, Arithmetic exception.",
    "0x401d22 in f () from /l/libmpi.so",
    "#3 <signal handler called>",
    "Backtrace for this error:",
    "forrtl: error (78): process killed (SIGTERM)",
    "Image PC Routine Line Source",
    "Signal: Aborted (6)",
    "==== backtrace (tid: 5100) ====",
    "Traceback (most recent call last):",
    "KeyError: 'a'",
    "Process 5100: python t.py",
    "Thread 5100 (idle): \"MainThread\"",
    "[0-7] (8 processes)",
    "[3-4] (2 processes)",
    "save() at t.c:44",
    "Ranks 0-3:",
    "The other 6 processes are in:",
    "Continuing.",
    "(gdb) up",
    "at t.c:3",
    "[Inferior 1 (process 5100) detached]",
    "srun: error: n1: tasks 0-2: Segmentation fault",
    "rank 1 was killed by signal 9",
    "From: Ann",
};

static uint32_t draw(uint32_t *seed, size_t below)
{
    *seed = *seed * 1664525U + 1013904223U;
    return (uint32_t)((*seed >> 8) % below);
}

static void add_random_line(struct reader *reader, struct line *line,
                            uint32_t *seed)
{
    char text[128];
    size_t length;

    snprintf(text, sizeof(text), "%s",
             draw(seed, 2) ? frames[draw(seed, COUNT_OF(frames))].text
                           : others[draw(seed, COUNT_OF(others))]);
    length = strlen(text);
    if (draw(seed, 4) == 0)
        text[draw(seed, length)] = "#()<>:0 "[draw(seed, 8)];
    if (draw(seed, 8) == 0)
        text[1 + draw(seed, length)] = '\0';
    if (draw(seed, 8) == 0)
        line->label.rank = (int32_t)draw(seed, 4) - 1;
    if (draw(seed, 30) == 0)
        line->depth = (unsigned)(++line->message % 2);
    line->number++;
    line->text = text;
    reader_add(reader, line);
    line->text = NULL;
}

/* Under sanitizers this is the parsers' fuzzer. */
static void any_text_gives_a_report_or_an_error(void **state UNUSED)
{
    for (uint32_t round = 0; round < 3000; round++) {
        struct arena *arena = arena_create();
        struct reader *reader = reader_create(arena);
        struct line line = {.label.rank = -1, .source = "text"};
        struct error err = {""};
        uint32_t seed = round * 2654435761U;
        json_t *report;

        for (uint32_t left = draw(&seed, 40); left > 0; left--)
            add_random_line(reader, &line, &seed);
        report = analysis_report(reader_result(reader, &err), &err);
        if (report ? json_array_size(json_object_get(report, "incidents")) != 1
                   : !*err.text)
            fail_msg("neither in round %u", round);
        json_decref(report);
        reader_destroy(reader);
        arena_destroy(arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_are_read),
        cmocka_unit_test(prose_is_not_understood),
        cmocka_unit_test(ranks_come_from_headings_and_names),
        cmocka_unit_test(any_text_gives_a_report_or_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
