#include "cli/analyze/text/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/analyze/text/folder.h"
#include "cli/analyze/text/markup/decode.h"
#include "cli/analyze/text/markup/mime.h"

#define CHUNK ((size_t)64 * 1024)

/* The stages, which piece.h lists in their order. */
struct reader {
    const struct line_sink *sink;
    struct decode *decode;
    struct mime *mime;
    struct markup *markup;
    struct unwrap *unwrap;
    struct weave *weave;
    struct join *join;
    uint64_t bytes;
};

static struct reader reader_open(const struct line_sink *sink)
{
    struct reader reader = {.sink = sink, .join = join_create(sink)};

    reader.weave = weave_create(reader.join);
    reader.unwrap = unwrap_create(reader.weave);
    reader.markup = markup_create(reader.unwrap);
    reader.mime = mime_create(reader.markup);
    reader.decode = decode_create(mime_add, reader.mime);
    return reader;
}

static void reader_close(struct reader *reader)
{
    free(reader->decode);
    mime_destroy(reader->mime);
    free(reader->markup);
    free(reader->unwrap);
    free(reader->weave);
    free(reader->join);
}

static int refuse_size(const char *source, struct error *err)
{
    return error_set(err,
                     "%s takes the input past the limit of %" PRIu64
                     " GiB: pass only the part with the backtraces, as from "
                     "tail or grep",
                     source, LINES_MAX_BYTES >> 30);
}

/* What is no text is an error if it was named, and else skipped. */
static int read_stream(struct reader *reader, FILE *file, const char *source,
                       bool named, struct error *err)
{
    char *chunk = xcalloc(CHUNK, 1);
    const char *refusal = NULL;
    size_t size;
    int rc = 0;

    join_begin(reader->join, source);
    while (!refusal && rc == 0 && (size = fread(chunk, 1, CHUNK, file)) > 0) {
        mime_preview(reader->mime, chunk, size);
        refusal = decode_add(reader->decode, chunk, size);
        reader->bytes += size;
        if (reader->bytes > LINES_MAX_BYTES)
            rc = refuse_size(source, err);
    }
    if (ferror(file))
        rc = error_set(err, "cannot read %s: %s", source, strerror(errno));
    else if (refusal && named)
        rc = error_set(err, "%s is %s", source, refusal);
    else if (refusal && reader->sink->skipped)
        reader->sink->skipped(reader->sink->context, source, refusal);
    decode_end(reader->decode);
    mime_end(reader->mime);
    unwrap_flush(reader->unwrap);
    join_flush(reader->join);
    free(chunk);
    return rc;
}

static int read_file(struct reader *reader, const struct folder_file *entry,
                     struct error *err)
{
    FILE *file;
    int rc;

    if (entry->named && strcmp(entry->path, "-") == 0)
        return read_stream(reader, stdin, "standard input", true, err);
    file = fopen(entry->path, "re");
    if (!file && entry->named)
        return error_set(err, "cannot read %s: %s", entry->path,
                         strerror(errno));
    if (!file) {
        if (reader->sink->skipped)
            reader->sink->skipped(reader->sink->context, entry->path,
                                  "not readable");
        return 0;
    }
    rc = read_stream(reader, file, entry->path, entry->named, err);
    fclose(file);
    return rc;
}

/* A core file beside the logs does not count. */
static uint64_t text_size(const struct folder_file *entry)
{
    char start[4096];
    ssize_t size;
    int fd;

    if (entry->size <= CHUNK || strcmp(entry->path, "-") == 0)
        return entry->size;
    fd = open(entry->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return 0;
    size = read(fd, start, sizeof(start));
    close(fd);
    return size > 0 && !decode_refusal(start, size) ? entry->size : 0;
}

int lines_read(char *const *paths, size_t count, const struct line_sink *sink,
               struct error *err)
{
    struct folder_list list = {.arena = arena_create(), .sink = sink};
    struct reader reader = reader_open(sink);
    uint64_t total = 0;
    int rc = count == 0 ? folder_add(&list, "-", err) : 0;

    for (size_t i = 0; i < count && rc == 0; i++)
        rc = folder_add(&list, paths[i], err);
    for (size_t i = 0; i < list.count && rc == 0; i++) {
        const char *path = list.files[i].path;

        total += text_size(&list.files[i]);
        if (total > LINES_MAX_BYTES)
            rc = refuse_size(strcmp(path, "-") ? path : "standard input", err);
    }
    for (size_t i = 0; i < list.count && rc == 0; i++)
        rc = read_file(&reader, &list.files[i], err);
    reader_close(&reader);
    arena_destroy(list.arena);
    return rc;
}

int lines_read_memory(const char *source, const void *bytes, size_t size,
                      const struct line_sink *sink, struct error *err)
{
    struct reader reader = reader_open(sink);
    FILE *file = xcheck(fmemopen((void *)bytes, size, "r"));
    int rc = read_stream(&reader, file, source, true, err);

    fclose(file);
    reader_close(&reader);
    return rc;
}
