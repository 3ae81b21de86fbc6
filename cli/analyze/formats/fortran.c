/* The run-time libraries of GNU and Intel Fortran. */
#include "cli/analyze/formats/forms.h"

static const struct form gnu_forms[] = {
    {CLUE_FRAME, "#%i 0x%a in %w at %F:%l", NULL, false},
    {CLUE_FRAME, "#%i 0x%a in %w", NULL, false},
    {CLUE_PLACE, "at %F:%l", NULL, true},
    {CLUE_FAILURE, "%*Program received signal %s", form_read_signal, false},
    {CLUE_FAILURE, "Fortran runtime error: %s", NULL, false},
    {CLUE_FAILURE, "ERROR STOP %s", NULL, false},
    {CLUE_BEGIN, "Backtrace for this error:", NULL, false},
    {CLUE_BEGIN, "Error termination. Backtrace:", NULL, false},
    {CLUE_NOISE, "At line %n of file %*", NULL, false},
    {0},
};

const struct format format_gfortran = {.name = "GNU Fortran",
                                       .forms = gnu_forms,
                                       .self_printed = true,
                                       .fortran = true};

enum {
    INTEL_PC_DIGITS = 16,
};

/* Only the width of the address tells a row from five words of prose. */
static bool read_row(struct clue *clue, const char *text)
{
    const char *address = text + clue->module.length + 1;

    return clue->function.start - address == INTEL_PC_DIGITS + 1;
}

static const struct form intel_forms[] = {
    {CLUE_FRAME, "%m %a %w Unknown %W", read_row, false},
    {CLUE_FRAME, "%m %a %w %l %F", read_row, false},
    {CLUE_NOISE, "forrtl: warning %*", NULL, false},
    {CLUE_FAILURE, "%*forrtl: %W (%n): %s", form_read_signal, false},
    {CLUE_BEGIN, "Image PC Routine Line Source", NULL, false},
    {CLUE_NOISE, "Stack trace terminated abnormally.", NULL, false},
    {0},
};

const struct format format_intel = {.name = "Intel Fortran",
                                    .forms = intel_forms,
                                    .self_printed = true,
                                    .fortran = true};
