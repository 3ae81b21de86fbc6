#include "cli/analyze/text/unwrap/split.h"

#include <ctype.h>
#include <string.h>

#include "cli/analyze/text/unwrap/seam.h"

/* The piece whose end is sought. */
struct stretch {
    struct prefix_habits *habits;
    struct span label; /* its prefixes as written, if they are loose */
    const char *body;
    bool after_python; /* it follows a frame of a traceback */
    struct shape shape;
};

/* A loose prefix counts in mid-line only on a line that began with one, and
 * only if it is the same again or a line of a trace follows. */
static bool begins_loose_prefix(const struct stretch *stretch, const char *at)
{
    struct prefix prefix;
    struct shape shape;

    if (stretch->label.length == 0 ||
        (*at != *stretch->label.start && !isdigit((unsigned char)*at)))
        return false;
    if (strncmp(at, stretch->label.start, stretch->label.length) == 0 ||
        (strncmp(at, stretch->label.start, stretch->label.length - 1) == 0 &&
         !at[stretch->label.length - 1]))
        return true;
    prefix_parse(stretch->habits, at, &prefix);
    if (prefix.body == at)
        return false;
    shape = shape_of(prefix.body + strspn(prefix.body, " "));
    return shape.sure || shape_is_frame(shape.kind) || prefix.writer.pid > 0;
}

static bool begins_line(const struct stretch *stretch, const char *at)
{
    enum shape_kind kind = stretch->shape.kind;
    struct shape next;

    if (shape_sure(at))
        return true;
    if (kind == SHAPE_NONE && stretch->after_python &&
        (span_has(span_first_word(at), "Error:") ||
         span_has(span_first_word(at), "Exception:")))
        return true;
    if (kind == SHAPE_NONE)
        return pattern_match(stretch->body, "at %p:%d ") == at ||
               (pattern_match(at, "Process %d: %p") &&
                memmem(at, strnlen(at, 256), "Python v", 8));
    if (shape_is_whole(kind, stretch->body, at))
        return kind == SHAPE_LLDB ? shape_is_prose(at) : !char_among(*at, ",)");
    next = shape_of(at);
    if (kind == SHAPE_HASH)
        return next.kind == SHAPE_HASH ||
               (pattern_match(at - 3, "() ") && shape_is_prose(at)) ||
               (pattern_match(stretch->body, "#%d 0x%X %p ") == at &&
                (shape_is_prose(at) || pattern_match(at, "%p:%d")));
    if (kind == SHAPE_SENTENCE)
        return at[-2] == '.';
    /* Other frames are too plain to be known, except where one is due. */
    return kind == SHAPE_HEADING &&
           (next.kind == SHAPE_HEADING || next.kind > SHAPE_PYTHON ||
            (at[-2] == '*' && at[-3] == '*'));
}

static const char *find_end(const struct stretch *stretch)
{
    const char *at = stretch->shape.end;

    /* Any prefix that is left is the next writer's. */
    if (prefix_sure(stretch->body))
        return stretch->body;
    for (at += at == stretch->body && *at; *at; at++) {
        bool word = at[-1] == ' ' && *at != ' ';

        if (at - stretch->body >= LINE_MAX_TEXT - 1024 &&
            (word || at - stretch->body >= LINE_MAX_TEXT - 16))
            break;
        if (!word && !char_among(*at, "[#") && !char_among(at[-1], ")]"))
            continue;
        if (prefix_sure(at) || begins_loose_prefix(stretch, at))
            break;
        /* A progress bar leaves no space before what comes next. */
        if (word ? begins_line(stretch, at) : shape_sure(at) != NULL)
            break;
    }
    return at;
}

static void squeeze(char *out, const char *start, const char *end)
{
    for (const char *p = start; p < end; p++)
        if (*p != ' ' || (p + 1 < end && p[1] != ' '))
            *out++ = *p;
    *out = '\0';
}

void split_line(struct weave *weave, struct prefix_habits *habits,
                const char *text, size_t width, struct place place)
{
    char squeezed[LINE_MAX_TEXT];
    struct piece piece = {
        .text = squeezed, .place = place, .width = width, .first = true};
    struct stretch stretch = {.habits = habits};

    while (*text) {
        struct prefix prefix;
        const char *start = text + strspn(text, " ");
        const char *end;

        prefix_parse(habits, text, &prefix);
        piece.indent = strspn(prefix.body, " ");
        stretch.body = prefix.body + piece.indent;
        stretch.after_python = stretch.shape.kind == SHAPE_PYTHON;
        stretch.shape = shape_of(stretch.body);
        if (stretch.shape.end - stretch.body > LINE_MAX_TEXT / 2)
            stretch.shape.end = stretch.body;
        /* What is cut off a line has the same writer, unless it is mpirun's. */
        if (piece.first || prefix.body != text ||
            pattern_match(stretch.body, "%h noticed")) {
            piece.writer = prefix.writer;
            stretch.label = (struct span){start, 0};
            if (prefix.loose)
                stretch.label.length = prefix.body - start;
        }
        end = find_end(&stretch);
        squeeze(squeezed, stretch.body, end);
        weave_add(weave, &piece);
        piece.first = false;
        text = end;
    }
}
