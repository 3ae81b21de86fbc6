#include "cli/analyze/text/unwrap/numbering.h"

#include <stdlib.h>
#include <string.h>

#include "cli/analyze/text/shape.h"

static long hash_index(const char *body)
{
    return pattern_match(body, "#%d%e") ? strtol(body + 1, NULL, 10) : -2;
}

/* Addresses differ from process to process. */
static bool same_frame(const char *a, const char *b)
{
    size_t length = strcspn(a, "[");

    return length > 0 && strncmp(a, b, length) == 0 &&
           !span_has((struct span){a, length}, "()");
}

void numbering_add(struct numbering *numbering, const char *number,
                   const char *body)
{
    const char *before = numbering->body;
    long value = strtol(number, NULL, 10);
    bool next = before && value == numbering->number + 1;

    if (next && hash_index(body) == hash_index(before) + 1)
        numbering->lines++;
    else if (next && hash_index(body) < 0 && !same_frame(before, body))
        numbering->indices += shape_of(body).kind != SHAPE_HEADING;
    else if (before && (value != 0 || numbering->number == 0))
        numbering->ranks++;
    numbering->count++;
    numbering->repeats += value == 0 || (before && value == numbering->number);
    numbering->body = body;
    numbering->number = value;
}

void numbering_decide(const struct numbering *numbering,
                      struct prefix_habits *habits)
{
    habits->indexed = numbering->indices >= numbering->ranks;
    habits->listed = numbering->lines > numbering->ranks;
    /* grep -n would have numbered the signal's line too. */
    habits->tight =
        !habits->listed && (numbering->repeats > 0 ||
                            (numbering->count == 1 && numbering->signalled));
}
