/* eu-stack, from elfutils. */
#include "cli/analyze/formats/forms.h"

/* The line of -s may have been joined to its frame. */
static bool read_frame(struct clue *clue, const char *text)
{
    (void)text;
    if (form_match_span("in %*", clue->function, clue))
        return false;
    form_match_span("- %n %f", clue->function, clue);
    if (form_match_span("- %m", clue->function, clue))
        clue->function = SPAN_NONE;
    else
        form_match_span("%f - %m", clue->function, clue);
    return true;
}

static const struct form forms[] = {
    {CLUE_FRAME, "#%i 0x%a %f", read_frame, false},
    {CLUE_FRAME, "#%i 0x%a", NULL, false},
    {CLUE_PROCESS, "PID %p - process", NULL, false},
    {CLUE_PROCESS, "PID %p - core", NULL, false},
    {CLUE_THREAD, "TID %t:", NULL, false},
    {CLUE_NOISE, "eu-stack: %*", NULL, false},
    {CLUE_PLACE, "%F:%l:%n", NULL, true},
    {CLUE_PLACE, "%F:%l", NULL, true},
    {0},
};

const struct format format_eu_stack = {.name = "eu-stack", .forms = forms};
