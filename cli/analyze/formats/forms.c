#include "cli/analyze/formats/forms.h"

#include <ctype.h>
#include <signal.h>
#include <string.h>

#include "common/base/alloc.h"

enum {
    /* How many ends of words and texts one match may try. */
    MAX_TRIES = 32,
    MAX_DECIMAL_DIGITS = 18,
    MAX_HEX_DIGITS = 16,
};

struct match {
    const char *end;
    struct clue *clue;
    int tries;
};

bool span_is(struct span span, const char *text)
{
    return span.length == strlen(text) &&
           (span.length == 0 || memcmp(span.start, text, span.length) == 0);
}

static void put_number(struct clue *clue, char key, uint64_t number)
{
    int64_t *const members[] = {&clue->index, &clue->line, &clue->pid,
                                &clue->tid, &clue->signal};
    static const char keys[] = "ilptk";
    const char *at = strchr(keys, key);

    if (at)
        *members[at - keys] = (int64_t)number;
    else if (key == 'a')
        clue->address = number;
    else if (key == 'o')
        clue->offset = number;
}

static void put_span(struct clue *clue, char key, struct span span)
{
    struct span *const members[] = {
        &clue->module,   &clue->host,  &clue->function,
        &clue->function, &clue->file,  &clue->command,
        &clue->words,    &clue->ranks, &clue->ranks};
    static const char keys[] = "mhwfFcsrR";
    const char *at = strchr(keys, key);

    if (at)
        *members[at - keys] = span;
}

/* These return the place after what they read, or NULL. */
static const char *read_number(struct match *match, char key, const char *at)
{
    bool hex = strchr("aox", key) != NULL;
    const char *start;
    uint64_t number = 0;

    if (hex && match->end - at > 2 && at[0] == '0' && at[1] == 'x')
        at += 2;
    for (start = at; at < match->end; at++) {
        int digit = tolower((unsigned char)*at);

        if (!(hex ? isxdigit(digit) : isdigit(digit)))
            break;
        if (at - start == (hex ? MAX_HEX_DIGITS : MAX_DECIMAL_DIGITS))
            return NULL;
        number = number * (hex ? 16 : 10) +
                 (uint64_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    put_number(match->clue, key, number);
    return at > start ? at : NULL;
}

static const char *read_ranks(struct match *match, char key, const char *at)
{
    const char *start = at;

    while (at < match->end &&
           (isdigit((unsigned char)*at) ||
            (key == 'R' && at > start && (*at == ',' || *at == '-'))))
        at++;
    put_span(match->clue, key, (struct span){start, (size_t)(at - start)});
    return at > start ? at : NULL;
}

static bool match_from(struct match *match, const char *pattern,
                       const char *at);

/* rest is the pattern after the word or text, and starts with plain letters. */
static bool match_text(struct match *match, char key, const char *rest,
                       const char *start)
{
    size_t plain = strcspn(rest, "%~");
    const char *space = strchr("mhwW", key)
                            ? memchr(start, ' ', (size_t)(match->end - start))
                            : NULL;
    const char *at = start + (key != '*');

    for (; at <= match->end && match->tries-- > 0; at++) {
        at = *rest ? memmem(at, (size_t)(match->end - at), rest, plain)
                   : match->end;
        if (!at || (space && at > space))
            return false;
        if (match_from(match, rest, at)) {
            put_span(match->clue, key,
                     (struct span){start, (size_t)(at - start)});
            return true;
        }
    }
    return false;
}

static bool match_from(struct match *match, const char *pattern, const char *at)
{
    for (; *pattern && at; pattern++) {
        if (*pattern == '~')
            at += at < match->end && *at == ' ';
        else if (*pattern != '%')
            at = at < match->end && *at == *pattern ? at + 1 : NULL;
        else if (strchr("ilptknaox", *++pattern))
            at = read_number(match, *pattern, at);
        else if (*pattern == 'r' || *pattern == 'R')
            at = read_ranks(match, *pattern, at);
        else
            return match_text(match, *pattern, pattern + 1, at);
    }
    return at == match->end;
}

bool form_match_span(const char *pattern, struct span text, struct clue *clue)
{
    struct clue trial;
    struct match match = {NULL, &trial, MAX_TRIES};

    if (text.length == 0 ||
        (*pattern != '%' && *pattern != '~' && *pattern != *text.start))
        return false;
    trial = *clue;
    match.end = text.start + text.length;
    if (!match_from(&match, pattern, text.start))
        return false;
    *clue = trial;
    return true;
}

bool form_match(const char *pattern, const char *text, struct clue *clue)
{
    return form_match_span(pattern, (struct span){text, strlen(text)}, clue);
}

bool form_read_signal(struct clue *clue, const char *text)
{
    /* The first row that fits counts. */
    static const struct {
        const char *words;
        int signal;
        int code;
    } signals[] = {
        {"nteger divide", SIGFPE, FPE_INTDIV},
        {"loating divide", SIGFPE, FPE_FLTDIV},
        {"point divide", SIGFPE, FPE_FLTDIV},
        {"loating overflow", SIGFPE, FPE_FLTOVF},
        {"loating invalid", SIGFPE, FPE_FLTINV},
        {"SIGFPE", SIGFPE, 0},
        {"point exception", SIGFPE, 0},
        {"SIGSEGV", SIGSEGV, 0},
        {"Segmentation", SIGSEGV, 0},
        {"Segfault", SIGSEGV, 0},
        {"EXC_BAD_ACCESS", SIGSEGV, 0},
        {"SIGBUS", SIGBUS, 0},
        {"Bus error", SIGBUS, 0},
        {"SIGILL", SIGILL, 0},
        {"llegal instruction", SIGILL, 0},
        {"SIGABRT", SIGABRT, 0},
        {"Aborted", SIGABRT, 0},
        {"Abort trap", SIGABRT, 0},
        {"SIGXFSZ", SIGXFSZ, 0},
        {"SIGXCPU", SIGXCPU, 0},
        {"SIGTERM", SIGTERM, 0},
        {"Terminated", SIGTERM, 0},
        {"SIGKILL", SIGKILL, 0},
        {"Killed", SIGKILL, 0},
        {"SIGINT", SIGINT, 0},
        {"SIGQUIT", SIGQUIT, 0},
        {"SIGHUP", SIGHUP, 0},
    };

    (void)text;
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        if (span_has(clue->words, signals[i].words)) {
            if (clue->signal == CLUE_ABSENT)
                clue->signal = signals[i].signal;
            clue->fault_code = signals[i].code;
            break;
        }
    }
    return true;
}
