/* padb's trees. */
#include "cli/analyze/formats/forms.h"

static const struct form forms[] = {
    {CLUE_BRANCH, "[%R] (%n process%*)", NULL, false},
    {CLUE_BRANCH, "Branch %n of %n, %*[%R]", NULL, false},
    {CLUE_BEGIN, "Stack trace(s) for thread: %i", NULL, false},
    {CLUE_FRAME, "%n: %f() at %F:%l", NULL, true},
    {CLUE_FRAME, "%n: %f() at %W", NULL, true},
    {CLUE_FRAME, "%f() at %F:%l", NULL, true},
    {CLUE_FRAME, "%f() at %W", NULL, true},
    {0},
};

const struct format format_padb = {
    .name = "padb", .forms = forms, .outermost_first = true};
