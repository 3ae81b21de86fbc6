/* py-spy, faulthandler and Python's own tracebacks. */
#include <ctype.h>

#include "cli/analyze/formats/forms.h"
#include "common/base/alloc.h"

static bool mark_python(struct clue *clue, const char *text)
{
    (void)text;
    clue->python = true;
    return true;
}

/* With --native, C's frames may have lines too. */
static bool read_spied(struct clue *clue, const char *text)
{
    struct clue other = *clue;

    (void)text;
    clue->python = form_match_span("%*.py", clue->file, &other) ||
                   form_match_span("<%*>", clue->file, &other);
    return true;
}

static bool read_native(struct clue *clue, const char *text)
{
    (void)text;
    return span_has(clue->module, ".so") || span_has(clue->module, "python");
}

static bool read_spied_thread(struct clue *clue, const char *text)
{
    form_match("%*: \"%c\"", text, clue);
    return span_has(clue->words, "idle") || span_has(clue->words, "active");
}

static const struct form spy_forms[] = {
    {CLUE_PROCESS, "Process %p: %c", NULL, false},
    {CLUE_THREAD, "Thread %t (%s)%*", read_spied_thread, false},
    {CLUE_THREAD, "Thread 0x%x (%s)%*", read_spied_thread, false},
    {CLUE_NOISE, "Python v%n.%*", NULL, false},
    {CLUE_FRAME, "%w (%F:%l)", read_spied, false},
    {CLUE_FRAME, "0x%a (%m)", NULL, true},
    {CLUE_FRAME, "%f (%F:%l)", read_spied, true},
    {CLUE_FRAME, "%f (%m)", read_native, true},
    {CLUE_NOISE, "%W: %*", NULL, true},
    {CLUE_NOISE, "Arguments:", NULL, true},
    {CLUE_NOISE, "Locals:", NULL, true},
    {0},
};

const struct format format_py_spy = {.name = "py-spy", .forms = spy_forms};

static bool mark_current(struct clue *clue, const char *text)
{
    (void)text;
    clue->current = true;
    return true;
}

static const struct form handler_forms[] = {
    {CLUE_FRAME, "File \"%F\", line %l in %w", mark_python, false},
    {CLUE_THREAD, "Thread 0x%a %*(most recent call first):", NULL, false},
    {CLUE_THREAD,
     "Current thread 0x%a %*(most recent call first):", mark_current, false},
    {CLUE_THREAD, "Stack (most recent call first):", mark_current, false},
    {CLUE_FAILURE, "%*Fatal Python error: %s", form_read_signal, false},
    {CLUE_BEGIN, "%*Timeout (%n:%*)!", NULL, false},
    {CLUE_NOISE, "<no Python frame>", NULL, false},
    {CLUE_NOISE, "Extension modules: %*", NULL, false},
    {0},
};

const struct format format_faulthandler = {.name = "faulthandler",
                                           .forms = handler_forms};

/* Indentation may be gone, so only its name tells it from a line of source. */
static bool read_exception(struct clue *clue, const char *text)
{
    static const char *const names[] = {
        "%*Error",   "%*Exception", "%*Interrupt", "%*Exit",     "%*Timeout",
        "%*Warning", "%*Iteration", "%*.error",    "%*.timeout", "%*.Empty",
    };
    struct clue other = *clue;

    if (!form_match("%w: %*", text, &other) && !form_match("%w", text, &other))
        return false;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (form_match_span(names[i], other.function, &other))
            return true;
    }
    return other.function.length < clue->words.length &&
           isupper((unsigned char)*text);
}

static const struct form traceback_forms[] = {
    {CLUE_FRAME, "File \"%F\", line %l, in %w", mark_python, false},
    {CLUE_BEGIN, "%*Traceback (most recent call last):", NULL, false},
    {CLUE_AGAIN, "During handling of the above exception%*", NULL, false},
    {CLUE_AGAIN, "The above exception was the direct cause%*", NULL, false},
    {CLUE_END, "%s", read_exception, true},
    {CLUE_NOISE, "%*", NULL, true},
    {0},
};

const struct format format_traceback = {.name = "Python traceback",
                                        .forms = traceback_forms,
                                        .outermost_first = true};
