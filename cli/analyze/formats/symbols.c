/* The lines of glibc's backtrace_symbols(), alone and as Open MPI, UCX and
 * AMReX number them. */
#include "cli/analyze/formats/forms.h"
#include "common/base/alloc.h"

/* The frame is in words. */
static bool read_symbol(struct clue *clue, const char *text)
{
    static const char *const shapes[] = {
        "%m(+0x%o)~[0x%a]",
        "%m(%w+0x%x)~[0x%a]",
        "%m(%w+%n)~[0x%a]",
        "%m()~[0x%a]",
        "%m[0x%a]",
        "%m [0x%a]",
        "[0x%a]",
        "[(nil)]",
        "%n %m 0x%a %w + %n",
    };
    struct span words = clue->words;

    (void)text;
    clue->words = SPAN_NONE;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        if (form_match_span(shapes[i], words, clue))
            return true;
    }
    return false;
}

/* Without an index, an address alone says too little. */
static bool read_bare_symbol(struct clue *clue, const char *text)
{
    return read_symbol(clue, text) && span_has(clue->module, "/");
}

static const struct form glibc_forms[] = {
    {CLUE_FRAME, "%s", read_bare_symbol, false},
    {CLUE_FAILURE, "Assertion failed in file %s", NULL, false},
    {CLUE_BEGIN, "%*= Backtrace: =%*", NULL, false},
    {0},
};

const struct format format_glibc = {
    .name = "glibc", .forms = glibc_forms, .self_printed = true};

static const struct form open_mpi_forms[] = {
    {CLUE_FRAME, "[~%i] %s", read_symbol, false},
    {CLUE_NOISE, "*** Process received signal ***", NULL, false},
    {CLUE_FAILURE, "Signal: %*(%k)", NULL, false},
    {CLUE_DETAIL, "Signal code: %s", form_read_signal, false},
    {CLUE_NOISE, "Failing at address: %*", NULL, false},
    {CLUE_NOISE, "Associated errno: %*", NULL, false},
    {CLUE_END, "*** End of error message ***", NULL, false},
    {0},
};

const struct format format_open_mpi = {
    .name = "Open MPI", .forms = open_mpi_forms, .self_printed = true};

static const struct form ucx_forms[] = {
    {CLUE_FRAME, "%i 0x%o %f() %F:%l", NULL, false},
    {CLUE_FRAME, "%i 0x%o %f() :0", NULL, false},
    {CLUE_FRAME, "%i %s", read_symbol, false},
    {CLUE_FAILURE, "Caught signal %k (%s", form_read_signal, false},
    {CLUE_BEGIN, "==== backtrace (tid:~%t) ====", NULL, false},
    {CLUE_BEGIN, "==== backtrace ====", NULL, false},
    {0},
};

const struct format format_ucx = {
    .name = "UCX", .forms = ucx_forms, .self_printed = true};

/* The line after a frame has only its name, which prose could also be. */
static bool is_name(struct clue *clue, const char *text)
{
    (void)text;
    return !span_has(clue->function, " ") || span_has(clue->function, "::") ||
           span_has(clue->function, "(");
}

static const struct form amrex_forms[] = {
    {CLUE_FRAME, "%i: %s", read_symbol, false},
    {CLUE_FAILURE, "amrex::Abort::%r::%s !!!", NULL, false},
    {CLUE_NOISE, "=== If no file names and line numbers %*", NULL, false},
    {CLUE_PLACE, "%f at %F:%l%*", NULL, true},
    {CLUE_PLACE, "%F:%l", NULL, true},
    {CLUE_PLACE, "%F:%l:%n", NULL, true},
    {CLUE_NOISE, "%*:?", NULL, true},
    {CLUE_PLACE, "%f", is_name, true},
    {0},
};

const struct format format_amrex = {
    .name = "AMReX", .forms = amrex_forms, .self_printed = true};
