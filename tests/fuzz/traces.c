/* Pasted traces, from the bytes of a mail or a log to the rendered report. */
#include <string.h>

#include "cli/analyze/analysis.h"
#include "cli/analyze/gather/reader.h"
#include "tests/fuzz/lib/check.h"

static void take_line(void *reader, const struct line *line)
{
    size_t length = strlen(line->text);

    CHECK(length > 0 && length <= LINE_MAX_TEXT && line->number > 0);
    CHECK(line->text[0] != ' ' && line->text[length - 1] != ' ');
    CHECK(!strchr(line->text, '\n'));
    check_text(line->text);
    check_text(line->label.host);
    check_text(line->label.file);
    reader_add(reader, line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_create();
    struct reader *reader = reader_create(arena);
    struct line_sink sink = {take_line, NULL, reader};
    struct traces *traces = NULL;
    json_t *report = NULL;
    struct error err = {0};

    if (lines_read_memory("paste", data, size, &sink, &err) == 0)
        traces = reader_result(reader, &err);
    reader_destroy(reader);
    if (traces)
        report = analysis_report(traces, &err);
    if (report) {
        CHECK(json_array_size(json_object_get(report, "incidents")) == 1);
        check_report(report);
    } else {
        CHECK(err.text[0]);
    }
    json_decref(report);
    arena_destroy(arena);
    return 0;
}
