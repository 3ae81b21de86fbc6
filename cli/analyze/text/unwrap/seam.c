#include "cli/analyze/text/unwrap/seam.h"

#include <ctype.h>
#include <string.h>

#include "cli/analyze/text/pattern.h"

void opening_extend(struct opening *opening, const char *text)
{
    for (const char *p = text; *p; p++) {
        if (*p == '\\' && p[1])
            p++;
        else if (*p == '"' && p[1] != '\'')
            opening->quoted = !opening->quoted;
        else if (opening->quoted || (p[1] == '\'' && p > text && p[-1] == '\''))
            continue;
        else if (*p == '(')
            opening->parentheses++, opening->arguments = true;
        else if (*p == ')' && opening->parentheses > 0)
            opening->parentheses--;
        else if (*p == '<')
            opening->angles++;
        else if (*p == '>' && opening->angles > 0)
            opening->angles--;
    }
}

static bool is_name_char(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

bool seam_splits_word(const char *start, const char *end, const char *next)
{
    static const char *const whole[] = {"#%d%e", "#%d:%e", "[%d]%e", "%d]%e",
                                        "%d%e",  "%X%e",   "0x%X%e", NULL};
    static const char *const digits[] = {"%x%e", "%x]", "%x)", "%x,", NULL};
    struct span last = span_last_word(start, end);
    struct span first = span_first_word(next);
    char before;

    if (last.length == 0 || span_among(last, shape_keywords) ||
        span_among(first, shape_keywords) || pattern_any(last.start, whole))
        return false;
    if (pattern_match(last.start, "0x%x%e"))
        return pattern_any(next, digits);
    before = last.start[last.length - 1];
    if (char_among(before, "/_.-=@`+([") || char_among(*next, "),]"))
        return true;
    if (before == ':')
        return *next == ':' || isdigit((unsigned char)*next) ||
               span_has(last, "::");
    if (char_among(*next, "/."))
        return span_has(last, "/") && is_name_char(before);
    return is_name_char(before) &&
           (is_name_char(*next) ||
            (char_among(*next, ":-=@`+") && first.length > 1));
}

bool seam_is_digits(const char *text)
{
    size_t length = strspn(text, "0123456789.:");

    return length > 0 && length < 10 && strcspn(text, "0123456789") < length &&
           pattern_match(text + length, "~$");
}

/* Whether text begins like a frame's location or address. */
static bool is_tail(const char *text)
{
    static const char *const tails[] = {
        "at %p:%d", "at %p:?", "at /",    "at ./",    "at ../",   "at %p$",
        "at$",      "from /",  "from ./", "from ../", "from lib", "from$",
        "- /",      "-$",      "+ %d",    "+$",       "[0x%x",    "[inlined]",
        "[clone",   "[opt]",   "const (", "const$",   NULL};

    return pattern_any(text, tails) && !shape_is_prose(text);
}

/* Whether next completes the path that a frame ends with. */
static bool completes_path(const struct opening *opening, const char *next)
{
    const char *end = opening->text + opening->length;
    struct span last = span_last_word(opening->text, end);
    struct span first = span_first_word(next);

    if (next[first.length] || opening->parentheses > 0 ||
        !span_among(span_last_word(opening->text, last.start), " at from - "))
        return false;
    if (shape_is_whole(opening->kind, opening->text, end))
        return seam_is_digits(next);
    /* eu-stack puts the source file on a line of its own. */
    if (span_among(span_last_word(opening->text, last.start), " - ") &&
        span_has(first, ":"))
        return false;
    return seam_is_digits(next) || span_has(first, ".so") ||
           pattern_match(next, "%p:%d") || char_among(end[-1], "/-") ||
           span_has(first, "/");
}

/* Whether next is the part that the frame's format wants now. */
static bool is_next_part(const struct opening *opening, const char *next)
{
    static const char *const bare[] = {"#%d 0x%x$",          "%d 0x%x$",
                                       "frame #%d:$",        "frame #%d: 0x%x$",
                                       "* frame #%d: 0x%x$", NULL};
    static const char *const names[] = {"in%e", "%p$", "%p -%e",
                                        "%p(",  "%p`", NULL};
    static const char *const python[] = {"line%e", "in %p$", "in$", NULL};
    const char *text = opening->text;

    if (pattern_match(text, "#%d$"))
        return strchr(next, '(') || pattern_match(next, "<signal");
    if (pattern_any(text, bare))
        return pattern_any(next, names) || pattern_match(next, "%x in%e");
    switch (opening->kind) {
    case SHAPE_HASH:
    case SHAPE_LLDB:
        if (opening->arguments)
            return *next == '(' && text[opening->length - 1] == ')' &&
                   (next[1] == ')' || strchr(next, '='));
        return *next == '(' || pattern_match(next, "%p (") ||
               pattern_match(next, "%w::");
    case SHAPE_PYTHON:
        return pattern_any(next, python);
    case SHAPE_UCX:
        return pattern_match(next, "%p:%d$") || pattern_match(next, ":%d$") ||
               span_has(span_first_word(next), "0x");
    case SHAPE_BRACKET:
    case SHAPE_GLIBC:
        return strstr(next, "[0x") || pattern_match(next, "%p]$");
    default:
        return false;
    }
}

static bool frame_goes_on(const struct opening *opening, const char *next)
{
    const char *end = opening->text + opening->length;
    struct span last = span_last_word(opening->text, end);

    if (shape_is_whole(opening->kind, opening->text, end) &&
        opening->parentheses == 0)
        return false;
    if (opening->quoted && strchr(next, '"'))
        return true;
    if (shape_is_prose(next))
        return false;
    if (opening->parentheses > 0 ||
        (opening->angles > 0 && !opening->arguments))
        return strpbrk(next, "=,()<>*&:") || !strchr(next, ' ');
    return span_among(last, " in at from line - + [inlined] ") ||
           end[-1] == ',' || is_tail(next) || is_next_part(opening, next);
}

static bool message_goes_on(const struct opening *opening, const char *next,
                            bool strayed)
{
    static const char *const open_ends[] = {"Image PC Routine$",
                                            "Image PC Routine Line$",
                                            "Signal code:$",
                                            "Signal:$",
                                            "Signal$",
                                            "Failing$",
                                            "Failing at$",
                                            "Failing at address:$",
                                            NULL};
    static const char *const lldb[] = {"thread #", "* thread #", NULL};
    const char *text = opening->text;
    char last = text[opening->length - 1];

    if (opening->kind == SHAPE_SENTENCE)
        return last != '.' && last != ')' &&
               (!shape_is_prose(next) || islower((unsigned char)*next) ||
                last == ',' || last == ':');
    if (opening->kind == SHAPE_NONE && !strayed)
        return false;
    if (pattern_any(text, open_ends))
        return true;
    if (opening->parentheses > 0)
        return strchr(next, ')') || !shape_is_prose(next);
    if (pattern_any(text, lldb))
        return opening->length < 200 && !strstr(text, "SIG") &&
               (strchr(next, '=') || strstr(next, "SIG"));
    if (pattern_match(text, "Thread ") && last != ':')
        return pattern_match(next, "\"");
    if (char_among(last, ".!?)]*=") || char_among(*next, "-=["))
        return false;
    /* "srun: error" is another program's, and mail wraps only full lines. */
    return strayed && !pattern_match(next, "%h:%e") &&
           opening->width + span_first_word(next).length >= MIN_MAIL_WIDTH &&
           (!shape_is_prose(next) || strlen(next) < 20) &&
           !isupper((unsigned char)*next);
}

enum seam seam_judge(const struct opening *opening, const char *next,
                     bool strayed)
{
    const char *end = opening->text + opening->length;
    struct shape shape = shape_of(next);

    if (pattern_match(opening->text, "#%d$") && pattern_match(next, "0x"))
        return SEAM_SPACE;
    if (strayed && shape.kind == SHAPE_GLIBC &&
        pattern_match(opening->text, "%d$"))
        return SEAM_SPACE;
    if (shape.sure || shape.kind == SHAPE_HASH || shape.kind == SHAPE_BRACKET ||
        shape.kind == SHAPE_PYTHON || shape.kind == SHAPE_HEADING)
        return SEAM_NONE;
    if (!shape_is_frame(opening->kind))
        return shape.kind == SHAPE_NONE &&
                       message_goes_on(opening, next, strayed)
                   ? SEAM_SPACE
                   : SEAM_NONE;
    if (shape.kind == opening->kind)
        return SEAM_NONE;
    if (opening->kind == SHAPE_INTEL)
        return !shape_is_whole(SHAPE_INTEL, opening->text, end) &&
                       (strstr(next, "Unknown") || !shape_is_prose(next))
                   ? SEAM_SPACE
                   : SEAM_NONE;
    if (completes_path(opening, next))
        return SEAM_TIGHT;
    if (!frame_goes_on(opening, next))
        return SEAM_NONE;
    if (opening->quoted && opening->kind != SHAPE_PYTHON)
        return SEAM_SPACE;
    return seam_splits_word(opening->text, end, next) ? SEAM_TIGHT : SEAM_SPACE;
}
