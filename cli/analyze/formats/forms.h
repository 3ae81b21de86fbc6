/* forms.h - the shapes of lines, as each format's table gives them. */
#ifndef CLI_ANALYZE_FORMATS_FORMS_H
#define CLI_ANALYZE_FORMATS_FORMS_H

#include "cli/analyze/formats/clue.h"

/* A pattern must match the whole line. In it, ~ is an optional space, and these
 * fill in members of the clue:
 *
 *   decimal       %i index, %l line, %p pid, %t tid, %k signal, %n none
 *   hexadecimal   %a address, %o offset, %x none; 0x is optional
 *   digits        %r ranks, one; %R ranks, a list
 *   one word      %m module, %h host, %w function, %W none
 *   any text      %f function, %F file, %c command, %s words, %* none
 *
 * Words and text are as short as can be. Only %* may be empty. */
struct form {
    enum clue_kind kind; /* a table ends with CLUE_NONE */
    const char *pattern;
    /* NULL, or a function that completes the clue or turns it down. */
    bool (*refine)(struct clue *clue, const char *text);
    bool within; /* it holds only inside a trace of this format */
};

#define SPAN_NONE ((struct span){"", 0})

bool form_match(const char *pattern, const char *text, struct clue *clue);

/* As form_match(), for a part of a line. */
bool form_match_span(const char *pattern, struct span text, struct clue *clue);

bool span_is(struct span span, const char *text);

/* A refinement: reads signal and fault_code from words, if they tell. */
bool form_read_signal(struct clue *clue, const char *text);

/* heading.c: prose that says whose trace follows. */
bool form_read_heading(struct clue *clue, const char *text);

extern const struct format format_gdb;
extern const struct format format_lldb;
extern const struct format format_eu_stack;
extern const struct format format_gfortran;
extern const struct format format_intel;
extern const struct format format_open_mpi;
extern const struct format format_ucx;
extern const struct format format_glibc;
extern const struct format format_py_spy;
extern const struct format format_faulthandler;
extern const struct format format_traceback;
extern const struct format format_torch;
extern const struct format format_amrex;
extern const struct format format_openfoam;
extern const struct format format_petsc;
extern const struct format format_padb;

/* What launchers, shells and mail put around traces. */
extern const struct form forms_around[];

#endif
