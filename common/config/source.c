#include "common/config/source.h"

#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* libyaml's time grows with the square of the depth. No settings need this. */
#define MAX_DEPTH 64

/* Where a line stands. */
enum role {
    ROLE_STRUCTURE,
    ROLE_FOLDED, /* it goes on with a quoted or plain value */
    ROLE_BLOCK,  /* in a block value */
};

/* As YAML has it, a file begins with a mark or with ASCII. */
static const char *find_utf16(const char *bytes, size_t size)
{
    if (size < 2)
        return NULL;
    if (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] && !bytes[1]))
        return "UTF-16LE";
    if (memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1]))
        return "UTF-16BE";
    return NULL;
}

static int decode(char *bytes, size_t size, struct source *source)
{
    const char *encoding = find_utf16(bytes, size);
    size_t room = 2 * size;
    char *end = source->text = xcalloc(room + 1, 1);
    iconv_t converter;
    int rc = -1;

    if (!encoding) {
        end = mempcpy(end, bytes, size);
        rc = 0;
    } else if ((intptr_t)(converter = iconv_open("UTF-8", encoding)) != -1) {
        rc =
            iconv(converter, &bytes, &size, &end, &room) == (size_t)-1 ? -1 : 0;
        iconv_close(converter);
    }
    source->size = (size_t)(end - source->text);
    if (text_starts_with(source->text, BYTE_ORDER_MARK)) {
        source->size -= strlen(BYTE_ORDER_MARK);
        memmove(source->text, source->text + strlen(BYTE_ORDER_MARK),
                source->size + 1);
    }
    return rc;
}

/* The start of the next line, by all that libyaml counts as a break. */
static const char *skip_line(const char *text)
{
    static const char *const breaks[] = {
        "\r\n", "\n", "\r", "\xc2\x85", "\xe2\x80\xa8", "\xe2\x80\xa9"};

    for (; *(text += strcspn(text, "\r\n\xc2\xe2")); text++) {
        for (size_t i = 0; i < COUNT_OF(breaks); i++) {
            if (text_starts_with(text, breaks[i]))
                return text + strlen(breaks[i]);
        }
    }
    return text;
}

static void mark_value(const yaml_event_t *event, enum role *roles)
{
    bool is_block = event->data.scalar.style == YAML_LITERAL_SCALAR_STYLE ||
                    event->data.scalar.style == YAML_FOLDED_SCALAR_STYLE;
    size_t end = event->end_mark.line + (event->end_mark.column > 0);

    for (size_t line = event->start_mark.line + 1; line < end; line++)
        roles[line] = is_block ? ROLE_BLOCK : ROLE_FOLDED;
}

/* Returns how many lines of text are valid YAML, or SIZE_MAX for all. Marks
 * those that values go on in, unless roles is NULL. */
static size_t parse(const char *text, enum role *roles)
{
    yaml_event_type_t type = YAML_NO_EVENT;
    size_t valid = SIZE_MAX;
    yaml_parser_t parser;
    yaml_event_t event;
    int depth = 0;

    if (!yaml_parser_initialize(&parser))
        return 0;
    yaml_parser_set_input_string(&parser, (const unsigned char *)text,
                                 strlen(text));
    while (type != YAML_STREAM_END_EVENT && depth < MAX_DEPTH) {
        if (!yaml_parser_parse(&parser, &event)) {
            valid = parser.problem_mark.line;
            break;
        }
        type = event.type;
        depth += type == YAML_MAPPING_START_EVENT ||
                 type == YAML_SEQUENCE_START_EVENT;
        depth -=
            type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        if (roles && type == YAML_SCALAR_EVENT)
            mark_value(&event, roles);
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return valid;
}

/* Writes the indentation at *line as spaces, up to the column limit, and moves
 * past it. With dashes, those of list items belong to it. Returns the column.
 */
static size_t indent(FILE *out, const char **line, size_t tab, size_t limit,
                     bool dashes)
{
    size_t column = 0;

    for (const char *at; column < limit; ++*line) {
        at = *line;
        if (*at == '\t') {
            do
                fputc(' ', out);
            while (++column % tab != 0 && column < limit);
        } else if (*at == ' ' ||
                   (dashes && *at == '-' && (at[1] == ' ' || at[1] == '\t'))) {
            fputc(*at, out);
            column++;
        } else {
            break;
        }
    }
    return column;
}

/* Whether a line ends in a block's header with a digit, such as "|2-". */
static bool gives_indentation(const char *line, const char *end)
{
    for (; line < end; line++) {
        const char *digit = line + 1 + (line[1] == '+' || line[1] == '-');

        if (*line == '#' || *line == '|' || *line == '>')
            return *line != '#' && *digit >= '1' && *digit <= '9';
    }
    return false;
}

/* The caller frees the result. */
static char *expand(const char *text, size_t tab, const enum role *roles)
{
    char *result = NULL;
    size_t size = 0;
    FILE *out = xcheck(open_memstream(&result, &size));
    size_t margin = SIZE_MAX; /* of a block value, past which all is its text */

    for (const char *end; *text; text = end, roles++) {
        size_t column;

        end = skip_line(text);
        column =
            indent(out, &text, tab, *roles == ROLE_BLOCK ? margin : SIZE_MAX,
                   *roles == ROLE_STRUCTURE);
        if (*roles != ROLE_BLOCK)
            margin = gives_indentation(text, end) ? 0 : SIZE_MAX;
        else if (margin == SIZE_MAX && *text != '\r' && *text != '\n')
            margin = column;
        fwrite(text, 1, (size_t)(end - text), out);
    }
    fclose(out);
    return xcheck(result);
}

/* A draft with all indentation as spaces shows where the values are. */
static char *replace_tabs(const struct source *source, size_t tab)
{
    enum role *roles = xcalloc(source->size + 2, sizeof(*roles));
    char *draft = expand(source->text, tab, roles);
    char *result;

    parse(draft, roles);
    result = expand(source->text, tab, roles);
    free(draft);
    free(roles);
    return result;
}

/* If no width makes it valid, the error is told for the one that got furthest.
 */
int source_prepare(char *bytes, size_t size, struct source *source)
{
    char *best = NULL;
    size_t most = 0;

    if (decode(bytes, size, source) < 0)
        return -1;
    if (strlen(source->text) < source->size || !strchr(source->text, '\t') ||
        parse(source->text, NULL) == SIZE_MAX)
        return 0;
    for (size_t tab = 8; tab >= 2 && most < SIZE_MAX; tab /= 2) {
        char *text = replace_tabs(source, tab);
        size_t valid = parse(text, NULL);

        if (best && valid <= most) {
            free(text);
            continue;
        }
        free(best);
        best = text;
        most = valid;
    }
    free(source->text);
    *source = (struct source){best, strlen(best)};
    return 0;
}
