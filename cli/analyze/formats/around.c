/* What launchers, schedulers, shells and mail put around traces. */
#include <string.h>

#include "cli/analyze/formats/forms.h"

/* The message may be wrapped anywhere, and then goes on in the next clue. */
static bool read_closing(struct clue *clue, const char *text)
{
    form_match("%*with PID %p%*", text, clue);
    if (!form_match("%*on node %h %*", text, clue))
        form_match("%*on node %h", text, clue);
    form_match("%*signal %k%*", text, clue);
    return true;
}

static bool read_prompt(struct clue *clue, const char *text)
{
    if (!form_match("[%W@%h %*]%*", text, clue))
        form_match("%W@%h:%*", text, clue);
    return true;
}

/* Only this rank may be named before the signal. */
static bool is_about_one(struct clue *clue, const char *text)
{
    (void)text;
    return !span_has(clue->words, "ank ") && !span_has(clue->words, ". ");
}

static bool is_rule(struct clue *clue, const char *text)
{
    (void)clue;
    return strlen(text) >= 3 && !text[strspn(text, "-=*`~_. ")];
}

const struct form forms_around[] = {
    {CLUE_NOTICE, "%*noticed that process rank %r%*", read_closing, false},
    {CLUE_NOTICE, "= RANK %r PID %p RUNNING AT %h", NULL, false},
    {CLUE_NOTICE, "= KILLED BY SIGNAL: %k%*", NULL, false},
    {CLUE_NOTICE, "srun: error: %h: task %r: %s", form_read_signal, false},
    {CLUE_NOTICE, "srun: error: %h: tasks %R: %s", form_read_signal, false},
    {CLUE_NOTICE, "%*ank %r %sby signal %k%*", is_about_one, false},
    {CLUE_NOTICE, "%*ank %r %son signal %k%*", is_about_one, false},
    {CLUE_NOTICE, "%*ank %r %sfrom signal %k%*", is_about_one, false},
    {CLUE_NOTICE, "%*ank %r %swith signal %k%*", is_about_one, false},
    {CLUE_NOTICE, "ERROR: %W task %r: %s", form_read_signal, false},
    {CLUE_NOTICE, "%*ank %r: killed by signal %k%*", NULL, false},
    {CLUE_NOTICE, "%*signal %k (%*).", read_closing, false},
    {CLUE_TIME_LIMIT, "%*DUE TO TIME LIMIT%*", NULL, false},
    {CLUE_TIME_LIMIT, "%*TERM_RUNLIMIT%*", NULL, false},
    {CLUE_TIME_LIMIT, "%*job killed: walltime%*", NULL, false},
    {CLUE_PROCESS, "%*gstack %p", read_prompt, false},
    {CLUE_PROCESS, "%*pstack %p", read_prompt, false},
    {CLUE_PROCESS, "%*gdb %*-p %p%*", read_prompt, false},
    {CLUE_PROCESS, "%*gdb attach %p", read_prompt, false},
    {CLUE_PROCESS, "%*eu-stack %*-p %p%*", read_prompt, false},
    {CLUE_PROCESS, "%*py-spy dump %*-p%W %p%*", read_prompt, false},
    {CLUE_REPLY, "%*Original Message%*", NULL, false},
    {CLUE_REPLY, "From: %*", NULL, false},
    {CLUE_NOISE, "Primary job terminated normally%*", NULL, false},
    {CLUE_NOISE, "a non-zero exit code%*", NULL, false},
    {CLUE_NOISE, "= %*", NULL, false},
    {CLUE_NOISE, "YOUR APPLICATION TERMINATED %*", NULL, false},
    {CLUE_NOISE, "This typically refers to a problem%*", NULL, false},
    {CLUE_NOISE, "Please see the FAQ page%*", NULL, false},
    {CLUE_NOISE, "%*", is_rule, false},
    {0},
};
