/* Libraries with traces of their own: PyTorch's C++, OpenFOAM and PETSc. */
#include <signal.h>

#include "cli/analyze/formats/forms.h"

static const struct form torch_forms[] = {
    {CLUE_FRAME, "frame #%i: <unknown function> + 0x%o (0x%a in %m)", NULL,
     false},
    {CLUE_FRAME, "frame #%i: %f + 0x%x (0x%a in %m)", NULL, false},
    {CLUE_FAILURE, "what(): %s", NULL, false},
    {CLUE_BEGIN, "Exception raised from %*(most recent call first):", NULL,
     false},
    {CLUE_NOISE, "terminate called after throwing %*", NULL, false},
    {CLUE_NOISE, "<omitting python frames>", NULL, false},
    {0},
};

const struct format format_torch = {.name = "PyTorch",
                                    .forms = torch_forms,
                                    .self_printed = true,
                                    .failure = "a C++ exception"};

/* Only the name of its handler tells of a signal. */
static bool read_foam(struct clue *clue, const char *text)
{
    (void)text;
    if (span_has(clue->function, "Foam::sigFpe::"))
        clue->signal = SIGFPE;
    else if (span_has(clue->function, "Foam::sigSegv::"))
        clue->signal = SIGSEGV;
    return true;
}

static bool read_first_foam(struct clue *clue, const char *text)
{
    return span_has(clue->function, "Foam::") && read_foam(clue, text);
}

static const struct form foam_forms[] = {
    {CLUE_FRAME, "#%i %f at ??:%W", read_foam, false},
    {CLUE_FRAME, "#%i %f in \"%m\"", read_foam, false},
    {CLUE_FRAME, "#%i %f in %m", read_first_foam, false},
    {CLUE_FRAME, "#%i %f at %F:%l", read_first_foam, false},
    {CLUE_FRAME, "#%i %f in %m", NULL, true},
    {CLUE_FRAME, "#%i %f at %F:%l", NULL, true},
    {CLUE_FRAME, "#%i %f at %W", NULL, true},
    {0},
};

const struct format format_openfoam = {.name = "OpenFOAM",
                                       .forms = foam_forms,
                                       .self_printed = true,
                                       .failure = "FOAM FATAL ERROR"};

static const struct form petsc_forms[] = {
    {CLUE_FRAME, "PETSC ERROR: #%i %w() at %F:%l", NULL, false},
    {CLUE_FRAME, "PETSC ERROR: #%i %w() line %l in %F", NULL, false},
    {CLUE_FAILURE, "PETSC ERROR: Caught signal number %k %*", NULL, false},
    {CLUE_NOISE, "PETSC ERROR:%*", NULL, false},
    {0},
};

const struct format format_petsc = {.name = "PETSc",
                                    .forms = petsc_forms,
                                    .self_printed = true,
                                    .failure = "PETSC ERROR"};
