/* lldb. */
#include "cli/analyze/formats/forms.h"

static bool read_frame(struct clue *clue, const char *text)
{
    (void)text;
    /* Arguments may name other places, and the frame's own comes last. */
    if (!form_match_span("%f(%*) at %F:%l:%n", clue->function, clue) &&
        !form_match_span("%f at %F:%l:%n", clue->function, clue) &&
        !form_match_span("%f at %F:%l%*", clue->function, clue))
        form_match_span("%f + %n", clue->function, clue);
    while (form_match_span("%* at %F", clue->file, clue))
        ;
    form_match_span("%* [inlined] %f", clue->function, clue);
    if (span_has(clue->function, "___lldb_unnamed_symbol"))
        clue->function = SPAN_NONE;
    return true;
}

static bool read_thread(struct clue *clue, const char *text)
{
    clue->current = *text == '*';
    form_match("%*name = '%c'%*", text, clue);
    form_match("%*stop reason = %s", text, clue);
    form_read_signal(clue, text);
    clue->words = SPAN_NONE;
    return true;
}

static const struct form forms[] = {
    {CLUE_FRAME, "frame #%i: 0x%a %m`%f", read_frame, false},
    {CLUE_FRAME, "* frame #%i: 0x%a %m`%f", read_frame, false},
    {CLUE_FRAME, "frame #%i: 0x%a %m", NULL, true},
    {CLUE_FRAME, "frame #%i: 0x%a", NULL, true},
    {CLUE_THREAD, "thread #%i%*", read_thread, false},
    {CLUE_THREAD, "* thread #%i%*", read_thread, false},
    {CLUE_PROCESS, "Process %p stopped", NULL, false},
    {CLUE_NOISE, "(lldb)%*", NULL, false},
    {CLUE_NOISE, "Executable module set to %*", NULL, false},
    {CLUE_NOISE, "Architecture set to: %*", NULL, false},
    {CLUE_NOISE, "-> %*", NULL, true},
    {CLUE_NOISE, "0x%x <%*", NULL, true},
    {CLUE_NOISE, "%W`%*:", NULL, true},
    {CLUE_NOISE, "%n%*", NULL, true},
    {0},
};

const struct format format_lldb = {.name = "lldb", .forms = forms};
