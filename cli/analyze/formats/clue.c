#include "cli/analyze/formats/clue.h"

#include <string.h>

#include "cli/analyze/formats/forms.h"
#include "common/base/alloc.h"

/* Where a line fits several, as many that start with "#0" do, the first wins.
 */
static const struct format *const formats[] = {
    &format_gdb,          &format_gfortran,  &format_eu_stack, &format_open_mpi,
    &format_intel,        &format_ucx,       &format_lldb,     &format_torch,
    &format_faulthandler, &format_traceback, &format_py_spy,   &format_petsc,
    &format_openfoam,     &format_amrex,     &format_glibc,    &format_padb,
};

static const struct clue blank = {
    .index = CLUE_ABSENT,
    .line = CLUE_ABSENT,
    .pid = CLUE_ABSENT,
    .tid = CLUE_ABSENT,
    .signal = CLUE_ABSENT,
    .function = {"", 0},
    .module = {"", 0},
    .file = {"", 0},
    .host = {"", 0},
    .ranks = {"", 0},
    .command = {"", 0},
    .words = {"", 0},
};

/* clue is blank, and stays so unless a form fits. */
static bool try_forms(const struct form *forms, bool within, struct span text,
                      struct clue *clue)
{
    for (const struct form *form = forms; form->kind != CLUE_NONE; form++) {
        if (form->within != within ||
            !form_match_span(form->pattern, text, clue))
            continue;
        clue->kind = form->kind;
        if (!form->refine || form->refine(clue, text.start))
            return true;
        *clue = blank;
    }
    return false;
}

struct clue clue_read(const char *text, const struct format *within)
{
    struct span whole = {text, strlen(text)};
    struct clue clue = blank;

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (try_forms(formats[i]->forms, false, whole, &clue)) {
            clue.format = formats[i];
            return clue;
        }
    }
    if (try_forms(forms_around, false, whole, &clue) ||
        form_read_heading(&clue, text))
        return clue;
    clue = blank;
    if (within && try_forms(within->forms, true, whole, &clue))
        clue.format = within;
    return clue;
}
