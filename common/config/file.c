#include "common/config/file.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "common/config/keys.h"
#include "common/config/source.h"

#define MAX_DEPTH 8

struct reader {
    struct source source;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t line; /* the one to blame for an error */
    config_file_visitor *visit;
    void *owner;
};

static size_t line_at(const struct reader *reader, size_t offset)
{
    size_t line = 1;

    for (size_t i = 0; i < offset && i < reader->source.size; i++)
        line += reader->source.text[i] == '\n';
    return line;
}

/* Web pages have them, and on a screen they pass for spaces. */
static bool has_no_break_space(const struct reader *reader)
{
    const char *text = reader->source.text;

    for (size_t line = 1; line < reader->line && strchr(text, '\n'); line++)
        text = strchr(text, '\n') + 1;
    return memmem(text, strcspn(text, "\n"), "\xc2\xa0", 2) != NULL;
}

static int explain_syntax(struct reader *reader, struct error *err)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";

    if (parser->error == YAML_READER_ERROR) {
        reader->line = line_at(reader, parser->problem_offset);
        return error_set(err, "%s: save the file as UTF-8 text", problem);
    }
    reader->line = parser->problem_mark.line + 1;
    if (parser->context)
        return error_set(err, "not valid YAML: %s %s from line %zu", problem,
                         parser->context, parser->context_mark.line + 1);
    return error_set(err,
                     "not valid YAML: %s; check the indentation, and the ': ' "
                     "after the key on this line and the one before",
                     problem);
}

static const char *scalar(const struct reader *reader)
{
    return (const char *)reader->event.data.scalar.value;
}

static int advance(struct reader *reader, struct error *err)
{
    yaml_event_t *event = &reader->event;

    yaml_event_delete(event);
    if (!yaml_parser_parse(&reader->parser, event))
        return explain_syntax(reader, err);
    reader->line = event->start_mark.line + 1;
    if (event->type == YAML_ALIAS_EVENT)
        return error_set(err, "aliases are not supported: write the value out");
    if (event->type == YAML_SCALAR_EVENT &&
        strlen(scalar(reader)) != event->data.scalar.length)
        return error_set(err, "text may not hold a NUL character");
    return 0;
}

static bool at_null(const struct reader *reader)
{
    return reader->event.type == YAML_SCALAR_EVENT &&
           reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!*scalar(reader) || strcmp(scalar(reader), "~") == 0 ||
            strcasecmp(scalar(reader), "null") == 0);
}

/* The sections that are open, outermost first. */
struct path {
    char *names[MAX_DEPTH]; /* dotted */
    size_t depth;
    size_t wrong_line; /* of the first that is no section, or 0 */
};

static int open_section(struct reader *reader, struct path *path,
                        const char *name, struct error *err)
{
    if (key_find(name))
        return error_set(err, "%s takes one value, not keys below it", name);
    if (path->depth == MAX_DEPTH)
        return error_set(err, "keys are nested too deeply");
    /* The first key inside tells best what a misspelt section should be. */
    if (!path->wrong_line && !key_is_section(name))
        path->wrong_line = reader->line;
    path->names[path->depth++] = xstrdup(name);
    return 0;
}

/* From the start of a sequence to its end. */
static int read_list(struct reader *reader, const char *name, size_t line,
                     struct error *err)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = xcheck(open_memstream(&text, &size));
    int rc;

    while ((rc = advance(reader, err)) == 0 &&
           reader->event.type == YAML_SCALAR_EVENT)
        fprintf(out, "%s,", at_null(reader) ? "" : scalar(reader));
    fclose(out);
    if (rc == 0 && reader->event.type != YAML_SEQUENCE_END_EVENT)
        rc = error_set(err, "each item of %s must be plain text", name);
    if (rc == 0)
        rc = reader->visit(reader->owner, name, xcheck(text), line, err);
    free(text);
    return rc;
}

/* The same for a list whose items stay apart, as JSON. */
static int read_command(struct reader *reader, const char *name, size_t line,
                        struct error *err)
{
    json_t *items = xcheck(json_array());
    char *text;
    int rc;

    while ((rc = advance(reader, err)) == 0 &&
           reader->event.type == YAML_SCALAR_EVENT) {
        json_t *item = json_string(scalar(reader));

        json_array_append_new(items, item ? item : json_null());
    }
    text = xcheck(json_dumps(items, 0));
    if (rc == 0 && reader->event.type != YAML_SEQUENCE_END_EVENT)
        rc = error_set(err,
                       "each item of %s must be plain text: put quotes around "
                       "one with braces, as in \"{job}\"",
                       name);
    if (rc == 0)
        rc = reader->visit(reader->owner, name, text, line, err);
    free(text);
    json_decref(items);
    return rc;
}

/* From a key's event to the first event of its value. */
static int read_value(struct reader *reader, struct path *path,
                      const char *name, struct error *err)
{
    size_t line = path->wrong_line ? path->wrong_line : reader->line;

    if (advance(reader, err) < 0)
        return -1;
    reader->line = line;
    if (reader->event.type == YAML_MAPPING_START_EVENT)
        return open_section(reader, path, name, err);
    if (reader->event.type != YAML_SCALAR_EVENT) {
        if (key_find(name) && key_find(name)->type == KEY_LIST)
            return read_list(reader, name, line, err);
        if (key_find(name) && key_find(name)->type == KEY_COMMAND)
            return read_command(reader, name, line, err);
        if (key_find(name) || key_is_section(name))
            return error_set(err, "%s does not take a list", name);
        return reader->visit(reader->owner, name, "", line, err);
    }
    if (!key_is_section(name))
        return reader->visit(reader->owner, name,
                             at_null(reader) ? "" : scalar(reader), line, err);
    if (at_null(reader))
        return 0;
    if (strcasestr(name, "webhooks") == name)
        return error_set(err, "a web hook needs a name and a key, as in "
                              "'" KEY_WEBHOOKS "ops.url: URL'");
    return error_set(err,
                     "%s is a section: below it write 'key: value', with a "
                     "space after the colon, not '%.60s'",
                     name, scalar(reader));
}

static int read_entry(struct reader *reader, struct path *path,
                      struct error *err)
{
    char *name;
    int rc;

    if (reader->event.type != YAML_SCALAR_EVENT)
        return error_set(err, "expected a key");
    if (path->depth == 0)
        name = xstrdup(scalar(reader));
    else
        name = xasprintf("%s.%s", path->names[path->depth - 1], scalar(reader));
    rc = read_value(reader, path, name, err);
    free(name);
    return rc;
}

/* From the start of the outermost mapping to its end. */
static int read_settings(struct reader *reader, struct error *err)
{
    struct path path = {0};
    int rc;

    while ((rc = advance(reader, err)) == 0) {
        if (reader->event.type != YAML_MAPPING_END_EVENT)
            rc = read_entry(reader, &path, err);
        else if (path.depth == 0)
            break;
        else if (path.wrong_line)
            rc = reader->visit(reader->owner, path.names[path.depth - 1], "",
                               path.wrong_line, err);
        else
            free(path.names[--path.depth]);
        if (rc < 0)
            break;
    }
    while (path.depth > 0)
        free(path.names[--path.depth]);
    return rc;
}

static int read_documents(struct reader *reader, struct error *err)
{
    bool seen = false;

    while (reader->event.type != YAML_STREAM_END_EVENT) {
        yaml_event_type_t type;

        if (advance(reader, err) < 0)
            return -1;
        type = reader->event.type;
        if (type == YAML_SEQUENCE_START_EVENT ||
            (type == YAML_SCALAR_EVENT && !at_null(reader)))
            return error_set(err, "expected lines of 'key: value', with a "
                                  "space after the colon");
        if (type != YAML_MAPPING_START_EVENT)
            continue;
        if (seen)
            return error_set(err, "a second YAML document begins here: "
                                  "remove the '---' above");
        seen = true;
        if (read_settings(reader, err) < 0)
            return -1;
    }
    return 0;
}

static int read_bytes(const char *path, char *bytes, size_t *size,
                      struct error *err)
{
    FILE *file = fopen(path, "re");
    int rc = 0;

    if (file)
        *size = fread(bytes, 1, CONFIG_FILE_MAX_BYTES + 1, file);
    if (!file || ferror(file))
        rc = error_set(err, "reading configuration %s: %s", path,
                       strerror(errno));
    else if (*size > CONFIG_FILE_MAX_BYTES)
        rc =
            error_set(err, "configuration %s is over the limit of 1 MiB", path);
    if (file)
        fclose(file);
    return rc;
}

int config_file_read(const char *path, config_file_visitor *visit, void *owner,
                     struct error *err)
{
    char *bytes = xcalloc(CONFIG_FILE_MAX_BYTES + 1, 1);
    struct reader reader = {.visit = visit, .owner = owner};
    struct error why;
    size_t size = 0;
    int rc = -1;

    if (read_bytes(path, bytes, &size, err) < 0)
        goto out;
    if (source_prepare(bytes, size, &reader.source) < 0) {
        error_set(err, "%s:%zu: invalid UTF-16: save the file as UTF-8 text",
                  path, line_at(&reader, reader.source.size));
        goto out;
    }
    if (!yaml_parser_initialize(&reader.parser)) {
        error_set(err, "reading configuration %s: out of memory", path);
        goto out;
    }
    yaml_parser_set_input_string(&reader.parser,
                                 (unsigned char *)reader.source.text,
                                 reader.source.size);
    rc = read_documents(&reader, &why);
    if (rc < 0)
        error_set(
            err, "%s:%zu: %s%s", path, reader.line, why.text,
            has_no_break_space(&reader)
                ? "; this line has a no-break space, so type its spaces anew"
                : "");
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
out:
    free(reader.source.text);
    free(bytes);
    return rc;
}
