#include "cli/analyze/text/shape.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "cli/analyze/text/pattern.h"
#include "common/base/alloc.h"

const char shape_keywords[] =
    " in at from line - + frame File const volatile unsigned signed long short"
    " int char void bool float double struct virtual non-virtual thunk to"
    " operator (anonymous <optimized <signal handler <error <value optimized"
    " [clone [inlined] <repeats Unknown ";

#define NOTICED "%h noticed that process"

struct start {
    const char *pattern;
    enum shape_kind kind;
    bool sure;
};

/* The first that fits counts. */
static const struct start named[] = {
    {"#%d 0x%x", SHAPE_HASH, true},
    {"#%d <signal", SHAPE_HASH, true},
    {"#%d %p ()", SHAPE_HASH, true},
    {"#%d %p (%w=", SHAPE_HASH, true},
    {"#%d %w::", SHAPE_HASH, true},
    {"#%d%e", SHAPE_HASH, false},
    {"0x%X in ", SHAPE_HASH, false},
    {"frame #%d:", SHAPE_LLDB, true},
    {"* frame #%d:", SHAPE_LLDB, true},
    {"File \"%p\", line", SHAPE_PYTHON, true},
    {"File \"", SHAPE_PYTHON, false},
    {"[ %d]%e", SHAPE_BRACKET, false},
    {"[%d]%e", SHAPE_BRACKET, false},
    {"Thread %d (Thread 0x", SHAPE_HEADING, true},
    {"Thread %d (LWP", SHAPE_HEADING, true},
    {"Thread %d (process", SHAPE_HEADING, true},
    {"Thread %w (idle", SHAPE_HEADING, true},
    {"Thread %w (active", SHAPE_HEADING, true},
    {"Thread 0x%x (most", SHAPE_HEADING, true},
    {"Thread %d \"%p\" received", SHAPE_SENTENCE, true},
    {"Current thread 0x%x (most", SHAPE_HEADING, true},
    {"Stack (most recent", SHAPE_HEADING, true},
    {"Traceback (most recent", SHAPE_HEADING, true},
    {"Fatal Python error:", SHAPE_HEADING, true},
    {"Timeout (%d:", SHAPE_HEADING, true},
    {"* thread #%d", SHAPE_HEADING, true},
    {"thread #%d,", SHAPE_HEADING, true},
    {"thread #%d:", SHAPE_HEADING, true},
    {"PID %d - %a", SHAPE_HEADING, true},
    {"TID %d:", SHAPE_HEADING, true},
    {"Process %d stopped", SHAPE_HEADING, false},
    {"Process %d:", SHAPE_HEADING, false},
    {"Python v%d.", SHAPE_HEADING, false},
    {"STACK TRACE FOR PROC", SHAPE_HEADING, true},
    {"Stack trace(s) for", SHAPE_HEADING, true},
    {"*** Process received", SHAPE_HEADING, true},
    {"*** End of error", SHAPE_HEADING, true},
    {"Signal: ", SHAPE_HEADING, false},
    {"Signal code:", SHAPE_HEADING, false},
    {"Failing at address:", SHAPE_HEADING, false},
    {"Caught signal %d", SHAPE_HEADING, false},
    {"==== backtrace", SHAPE_HEADING, true},
    {"forrtl: %a", SHAPE_HEADING, true},
    {"Image PC Routine", SHAPE_HEADING, true},
    {"Error termination. Backtrace:", SHAPE_HEADING, true},
    {"Backtrace for this error:", SHAPE_HEADING, true},
    {"Program received signal SIG", SHAPE_SENTENCE, true},
    {"Program terminated with signal", SHAPE_SENTENCE, true},
    {"[New %a ", SHAPE_HEADING, true},
    {"[Thread debugging", SHAPE_HEADING, true},
    {"[Inferior %d", SHAPE_HEADING, true},
    {"[%h@%h %p]", SHAPE_HEADING, true},
    {"(gdb)%e", SHAPE_HEADING, true},
    {"(lldb)%e", SHAPE_HEADING, true},
    {"= BAD TERMINATION", SHAPE_HEADING, true},
    {"= PID %d RUNNING", SHAPE_HEADING, true},
    {"= RANK %d PID", SHAPE_HEADING, true},
    {"= EXIT CODE:", SHAPE_HEADING, true},
    {"= KILLED BY", SHAPE_HEADING, true},
    {"= CLEANING UP", SHAPE_HEADING, true},
    {"YOUR APPLICATION TERMINATED", SHAPE_HEADING, true},
};

/* These may begin with any character. */
static const struct start unnamed[] = {
    {NOTICED, SHAPE_SENTENCE, true},      {"%d 0x%X%e", SHAPE_UCX, false},
    {"%d /%p", SHAPE_UCX, false},         {"%d ./%p", SHAPE_UCX, false},
    {"%p %X%e", SHAPE_INTEL, false},      {"%p(%p)~[0x%x]", SHAPE_GLIBC, false},
    {"%p()~[0x%x]", SHAPE_GLIBC, false},  {"%p[0x%x]", SHAPE_GLIBC, false},
    {"%p(%p+0x%x)", SHAPE_GLIBC, false},  {"%p(+0x%x)", SHAPE_GLIBC, false},
    {"%p (%p:%d)%e", SHAPE_PYSPY, false}, {"%p (lib%p)%e", SHAPE_PYSPY, false},
};

static struct shape look_up(const struct start *starts, size_t count,
                            const char *text)
{
    for (size_t i = 0; i < count; i++) {
        const char *end = pattern_match(text, starts[i].pattern);

        if (end)
            return (struct shape){starts[i].kind, starts[i].sure, end};
    }
    return (struct shape){SHAPE_NONE, false, text};
}

/* Looks only at the patterns that have the first character of text. */
static struct shape look_up_named(const char *text)
{
    static struct {
        unsigned char first;
        unsigned char end;
    } ranges[UCHAR_MAX + 1];
    unsigned char c = *text;

    if (ranges['#'].end == 0)
        for (size_t i = 0; i < COUNT_OF(named); i++) {
            unsigned char initial = *named[i].pattern;

            if (ranges[initial].end == 0)
                ranges[initial].first = i;
            ranges[initial].end = i + 1;
        }
    return look_up(named + ranges[c].first, ranges[c].end - ranges[c].first,
                   text);
}

struct shape shape_of(const char *text)
{
    struct shape shape = look_up_named(text);
    struct span word;
    const char *after;

    if (shape.kind != SHAPE_NONE)
        return shape;
    word = span_first_word(text);
    after = text + word.length + strspn(text + word.length, " ");
    /* Spares most words the slow patterns. */
    if (char_among(*after, "n/.([0F") || span_has(word, "0x"))
        return look_up(unnamed, COUNT_OF(unnamed), text);
    return shape;
}

const char *shape_sure(const char *text)
{
    struct shape shape = look_up_named(text);

    return shape.sure ? shape.end : pattern_match(text, NOTICED);
}

/* FILE:LINE, with or without a column. */
static bool is_location(struct span word)
{
    const char *p = word.start + word.length;

    while (p > word.start && (isdigit((unsigned char)p[-1]) || p[-1] == '?'))
        p--;
    return p > word.start && p < word.start + word.length && p[-1] == ':';
}

static bool is_library(struct span word)
{
    const char *p = word.start + word.length;

    while (p > word.start && isdigit((unsigned char)p[-1])) {
        while (p > word.start && isdigit((unsigned char)p[-1]))
            p--;
        p -= p > word.start && p[-1] == '.';
    }
    return p - word.start > 3 && memcmp(p - 3, ".so", 3) == 0;
}

bool shape_is_whole(enum shape_kind kind, const char *start, const char *end)
{
    static const char *const python[] = {"File \"%p\", line %d in %p",
                                         "File \"%p\", line %d, in %p", NULL};
    struct span last = span_last_word(start, end);
    struct span before = span_last_word(start, last.start);
    const char *stop = last.start + last.length;
    const char *found;

    if (last.length == 0)
        return false;
    switch (kind) {
    case SHAPE_HASH:
    case SHAPE_LLDB:
        return span_among(before, " at ")
                   ? is_location(last)
                   : span_among(before, " from - ") && is_library(last);
    case SHAPE_PYTHON:
        found = span_among(before, " in ") ? pattern_any(start, python) : NULL;
        return found && found <= stop;
    case SHAPE_BRACKET:
    case SHAPE_GLIBC:
    case SHAPE_UCX:
        return (stop[-1] == ']' && span_has(last, "[0x")) ||
               (kind == SHAPE_UCX && is_location(last));
    case SHAPE_INTEL:
        found = pattern_match(start, "%p %X %p %p %p");
        return found && found <= stop;
    case SHAPE_PYSPY:
        return stop[-1] == ')';
    default:
        return false;
    }
}

/* The end of a word of letters and its punctuation, or NULL. */
static const char *plain_word(const char *text)
{
    const char *p = text;

    while (isalpha((unsigned char)*p) || (p > text && *p == '\''))
        p++;
    if (p == text)
        return NULL;
    p += strspn(p, ",.!?:;");
    return *p == ' ' || !*p ? p : NULL;
}

bool shape_is_prose(const char *text)
{
    bool capital = isupper((unsigned char)*text) &&
                   (islower((unsigned char)text[1]) || text[1] == ' ');
    unsigned words = 0;
    unsigned telling = 0;
    const char *end;

    for (; words < 8 && (end = plain_word(text)); words++) {
        struct span word = {text, pattern_match(text, "%a") - text};

        telling += !span_among(word, shape_keywords);
        text = end + strspn(end, " ");
    }
    if (capital && telling > 0 && (telling > 1 || !*text))
        return true;
    return telling >= 3 || (telling == 2 && !*text);
}
