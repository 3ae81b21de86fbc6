#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/analyze/text/lines.h"
#include "tests/unit/unit.h"

#define POLL "#0 0x00007f10aa01b2c4 in poll () from /lib64/libc.so.6"
#define STEP "#1 0x0000000000402a10 in step (n=8) at tide.c:31"

struct example {
    const char *input;
    const char *lines; /* each after its labels, in braces */
};

static void print_line(void *out, const struct line *line)
{
    const struct line_label *label = &line->label;

    if (label->rank >= 0)
        fprintf(out, "{rank %d}", label->rank);
    if (label->host)
        fprintf(out, "{host %s}", label->host);
    if (label->pid)
        fprintf(out, "{pid %d}", label->pid);
    if (label->file)
        fprintf(out, "{file %s}", label->file);
    fprintf(out, "%s\n", line->text);
}

static void print_place(void *out, const struct line *line)
{
    fprintf(out, "line %d depth %u message %d indent %u\n", (int)line->number,
            line->depth, (int)line->message, line->indent);
}

static void expect(const char *input, const char *expected,
                   void (*print)(void *, const struct line *))
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    struct line_sink sink = {.line = print, .context = out};

    assert_int_equal(
        lines_read_memory("paste", input, strlen(input), &sink, NULL), 0);
    fclose(out);
    assert_string_equal(text, expected);
    free(text);
}

static void expect_each(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        expect(examples[i].input, examples[i].lines, print_line);
}

static void prefixes_become_labels(void **state UNUSED)
{
    static const struct example prefixes[] = {
        {"  12: ", "{rank 12}"},
        {"[12] ", "{rank 12}"},
        {"[1,12]<stderr>:", "{rank 12}"},
        {"[prterun-cn07-99@1,12]<stdout>: ", "{rank 12}"},
        {"Mon Mar  2 10:15:42 2026[1,12]<stderr>:", "{rank 12}"},
        {"[Mon Mar  2 10:15:42 2026][1,12]<stderr>: ", "{rank 12}"},
        {"cn07.site.example 12: ", "{rank 12}{host cn07.site.example}"},
        {"12:MPT: ", "{rank 12}"},
        {"MPT: ", ""},
        {"[rank12]: [rank12]: ", "{rank 12}"},
        {"2: 12: ", "{rank 12}"},
        {"3: [rank12]: ", "{rank 12}"},
        {"(Worker pid=5100, ip=192.0.2.7) ", "{host 192.0.2.7}{pid 5100}"},
        {"gdb_5100.out:", "{file gdb_5100.out}"},
        {"logs/job.err:71:12: ", "{rank 12}{file logs/job.err}"},
        {"cn07: ", "{host cn07}"},
        {"login: ", "{host login}"},
        {"cn07: 12: ", "{rank 12}{host cn07}"},
        {"12: [cn07:05100] ", "{rank 12}{host cn07}{pid 5100}"},
        {"[cn07:5100 :0:5100] ", "{host cn07}{pid 5100}"},
        {"2026-03-02 10:15:42,123 12: ", "{rank 12}"},
        {"10:15:42 ", ""},
        {"Mar  2 10:15:42 cn07 slurmd[77]: ", "{host cn07}"},
    };

    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *prefix = prefixes[i].input;
        const char *labels = prefixes[i].lines;
        char *input = xasprintf("%s" POLL "\n%s" STEP "\n", prefix, prefix);
        char *lines = xasprintf("%s" POLL "\n%s" STEP "\n", labels, labels);

        expect(input, lines, print_line);
        free(input);
        free(lines);
    }
}

#define TEN "ääääääääää"
#define FIFTY TEN TEN TEN TEN TEN
#define LONG_HOST "cn" FIFTY TEN ": "
#define CUT_HOST "{host cn" FIFTY "?}"

static void a_long_host_is_not_left_with_half_a_character(void **state UNUSED)
{
    expect(LONG_HOST POLL "\n" LONG_HOST STEP "\n",
           CUT_HOST POLL "\n" CUT_HOST STEP "\n", print_line);
}

static void no_rank_is_invented(void **state UNUSED)
{
    static const struct example examples[] = {
        {" 0: ./tide() [0x402a10]\n    step\n 1: ./tide() [0x401b07]\n",
         "0: ./tide() [0x402a10]\nstep\n1: ./tide() [0x401b07]\n"},
        {"[10] ./tide(a+0x4)[0x4a]\n[11] ./tide(b+0x4)[0x4b]\n",
         "[10] ./tide(a+0x4)[0x4a]\n[11] ./tide(b+0x4)[0x4b]\n"},
        {"[10] ./tide(a+0x4)[0x4a]\n[10] ./tide(b+0x4)[0x4b]\n",
         "{rank 10}./tide(a+0x4)[0x4a]\n{rank 10}./tide(b+0x4)[0x4b]\n"},
        {"[cn07:05100] [12] ./tide[0x4a]\n",
         "{host cn07}{pid 5100}[12] ./tide[0x4a]\n"},
        {"41: " POLL "\n42: " STEP "\n", POLL "\n" STEP "\n"},
        {"41:" POLL "\n42:" STEP "\n", POLL "\n" STEP "\n"},
        {"TID 5100: " POLL, "TID 5100:\n" POLL "\n"},
        {"Rank 3: " POLL "\n" STEP, "Rank 3:\n" POLL "\n" STEP "\n"},
        {"srun: error: cn07: task 2: Killed",
         "srun: error: cn07: task 2: Killed\n"},
        {"[12]PETSC ERROR: #1 Func() at file.c:9",
         "{rank 12}PETSC ERROR: #1 Func() at file.c:9\n"},
    };

    expect_each(examples, COUNT_OF(examples));
}

static void interleaved_ranks_are_parted(void **state UNUSED)
{
    static const struct example examples[] = {
        {"0: #1 0x0000000000402a10 in step (\n1: " POLL "\n"
         "0:     n=8)\n1: " STEP "\n0:     at tide.c:31\n",
         "{rank 0}" STEP "\n{rank 1}" POLL "\n{rank 1}" STEP "\n"},
        {"[0] " POLL "[1] " STEP "\n", "{rank 0}" POLL "\n{rank 1}" STEP "\n"},
        {"0: " POLL " 1: " STEP "\n", "{rank 0}" POLL "\n{rank 1}" STEP "\n"},
        {"45%|##| 9/20 [00:03][rank3]: Traceback (most recent call last):",
         "45%|##| 9/20 [00:03]\n{rank 3}Traceback (most recent call last):\n"},
        {"[a1:1] [ 0] ./t[0x1]\n[a1:1] [a1:2] [ 1] ./t[0x2]\n[ 0] ./t[0x3]\n",
         "{host a1}{pid 1}[ 0] ./t[0x1]\n{host a1}{pid 1}[ 1] ./t[0x2]\n"
         "{host a1}{pid 2}[ 0] ./t[0x3]\n"},
    };

    expect_each(examples, COUNT_OF(examples));
}

static void frames_are_rejoined_and_prose_is_not(void **state UNUSED)
{
    static const struct example examples[] = {
        {"#0 0x00007f10aa\n01b2c4 in poll () from /lib64/li\nbc.so.6",
         POLL "\n"},
        {"#1 0x0000000000402a10 in st\\\nep (n=8) at tide.c:3\n1", STEP "\n"},
        {"| #1 | 0x0000000000402a10 | in step (n=8) | at tide.c:31 |",
         STEP "\n"},
        {"#2 f<g<int\n> >::h (n=1) at a.h:7",
         "#2 f<g<int > >::h (n=1) at a.h:7\n"},
        {STEP "\nthanks\n", STEP "\nthanks\n"},
        {"#1 0x4 in main ()\nat this point it hangs\n",
         "#1 0x4 in main ()\nat this point it hangs\n"},
        {"#1 0x4 in main ()\nfrom there on, nothing\n",
         "#1 0x4 in main ()\nfrom there on, nothing\n"},
        {"#1 0x4 in f (a=1, ...\nI cut the rest, sorry.\n",
         "#1 0x4 in f (a=1, ...\nI cut the rest, sorry.\n"},
        {"3: step 40 done\nsrun: error: cn07: task 2: Killed\n",
         "{rank 3}step 40 done\nsrun: error: cn07: task 2: Killed\n"},
        {"#5 0x4 in f ()\n#6\n#7 0x5 in g ()\n",
         "#5 0x4 in f ()\n#6\n#7 0x5 in g ()\n"},
    };

    expect_each(examples, COUNT_OF(examples));
}

static void markup_goes_and_what_resembles_it_stays(void **state UNUSED)
{
    static const struct example examples[] = {
        {"it says `" STEP "` here", "it says\n" STEP "\nhere\n"},
        {"[#1](https://git.example/i/1) 0x4 in \\_\\_f (n=n_at_entry=8)",
         "#1 0x4 in __f (n=n@entry=8)\n"},
        {"Mar  2 10:15:42 cn07 tide: " POLL "#012" STEP,
         "{host cn07}" POLL "\n{host cn07}" STEP "\n"},
        {"#1 G<b>::f (n=20, s=0x4 \"a\\nb\", t=0x8 <table>) at a.c:1",
         "#1 G<b>::f (n=20, s=0x4 \"a\\nb\", t=0x8 <table>) at a.c:1\n"},
        {"frame #1: 0x4 tide`step + 12", "frame #1: 0x4 tide`step + 12\n"},
        {"\033]0;title\007gr\374n \033[2J\001ok", "gr\303\274n ok\n"},
    };

    expect_each(examples, COUNT_OF(examples));
}

static void lines_know_their_place(void **state UNUSED)
{
    expect("a\r\n\r\n> > #1 0x4 in f ()\r\n> at a.c:1\r\n> >   b\r\nc\r\n"
           "-----Original Message-----\r\n<blockquote>d</blockquote>",
           "line 1 depth 0 message 0 indent 0\n"
           "line 3 depth 2 message 1 indent 0\n"
           "line 5 depth 2 message 1 indent 2\n"
           "line 6 depth 0 message 2 indent 0\n"
           "line 7 depth 0 message 3 indent 0\n"
           "line 8 depth 1 message 4 indent 0\n",
           print_place);
}

static void count_steps(void *count, const struct line *line)
{
    assert_string_equal(line->text, STEP);
    ++*(size_t *)count;
}

static void a_line_of_any_length_loses_no_frame(void **state UNUSED)
{
    const size_t frames = 20000;
    char *input = xcalloc(frames, sizeof(STEP) + 1);
    char *end = input;
    size_t count = 0;
    struct line_sink sink = {.line = count_steps, .context = &count};

    for (size_t i = 0; i < frames; i++)
        end = stpcpy(end, STEP " ");
    assert_int_equal(
        lines_read_memory("paste", input, end - input, &sink, NULL), 0);
    assert_int_equal(count, frames);
    free(input);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prefixes_become_labels),
        cmocka_unit_test(a_long_host_is_not_left_with_half_a_character),
        cmocka_unit_test(no_rank_is_invented),
        cmocka_unit_test(interleaved_ranks_are_parted),
        cmocka_unit_test(frames_are_rejoined_and_prose_is_not),
        cmocka_unit_test(markup_goes_and_what_resembles_it_stays),
        cmocka_unit_test(lines_know_their_place),
        cmocka_unit_test(a_line_of_any_length_loses_no_frame),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
