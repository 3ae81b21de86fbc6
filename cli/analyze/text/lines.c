#include "cli/analyze/text/lines.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

static void squeeze(char *text)
{
    char *out = text;

    for (const char *in = text; *in; in++)
        if (!isspace((unsigned char)*in))
            *out++ = *in;
        else if (in[1] && !isspace((unsigned char)in[1]))
            *out++ = ' ';
    *out = '\0';
}

static int read_stream(FILE *file, const char *source, uint64_t message,
                       const struct line_sink *sink, struct error *err)
{
    char text[LINE_MAX_TEXT];
    char host[256];
    uint64_t number = 0;

    if (!file)
        return error_set(err, "reading %s: %s", source, strerror(errno));
    while (fgets(text, sizeof(text), file)) {
        struct line line = {.label.rank = -1,
                            .source = source,
                            .number = ++number,
                            .message = message};
        char *start = text;
        char pid[10];
        int used = 0;

        if (sscanf(text, "[%255[^]: ]:%9[0-9]%*[] :0-9]%n", host, pid, &used) ==
            2) {
            line.label.host = host;
            line.label.pid = strtol(pid, NULL, 10);
            start += used;
        }
        line.indent = strspn(start, " \t");
        start += line.indent;
        squeeze(start);
        line.text = text_scrub(start);
        if (*start)
            sink->line(sink->context, &line);
    }
    fclose(file);
    return 0;
}

int lines_read(char *const *paths, size_t count, const struct line_sink *sink,
               struct error *err)
{
    if (count == 0)
        return read_stream(stdin, "standard input", 0, sink, err);
    for (size_t i = 0; i < count; i++)
        if (read_stream(fopen(paths[i], "re"), paths[i], i, sink, err) < 0)
            return -1;
    return 0;
}

int lines_read_memory(const char *source, const void *bytes, size_t size,
                      const struct line_sink *sink, struct error *err)
{
    return read_stream(fmemopen((void *)bytes, size, "r"), source, 0, sink,
                       err);
}
