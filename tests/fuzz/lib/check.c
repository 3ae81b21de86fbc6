#include "tests/fuzz/lib/check.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/rankset.h"
#include "common/report/export.h"
#include "common/report/render.h"
#include "common/wire/codec.h"
#include "common/wire/message.h"

void check_fail(const char *what, const char *file, int line)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, what);
    abort();
}

void check_text(const char *text)
{
    char *copy = xstrdup(text);
    char *rest = copy;

    for (char *line; (line = strsep(&rest, "\n"));) {
        bool is_clean =
            memcmp(text_scrub(line), text + (line - copy), strlen(line)) == 0;

        if (!is_clean)
            fprintf(stderr, "scrubbed, the line is: %s\n", line);
        CHECK(is_clean);
    }
    free(copy);
}

static void check_strings(json_t *json)
{
    const char *key;
    json_t *each;
    size_t i;

    check_text(json_string_value(json));
    json_array_foreach (json, i, each)
        check_strings(each);
    json_object_foreach (json, key, each) {
        check_text(key);
        check_strings(each);
    }
}

void check_json(const json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT);
    json_t *again = json_loads(text, JSON_REJECT_DUPLICATES, NULL);

    CHECK(json_equal(json, again));
    check_strings(again);
    json_decref(again);
    free(text);
}

void check_report(const json_t *report)
{
    const struct render_style narrow = {.columns = 40};
    const struct render_style full = {
        .unicode = true, .full = true, .columns = 100};
    const json_t *job = json_object_get(report, "job");
    const json_t *incident;
    char *text = NULL;
    size_t size = 0;
    FILE *out = xcheck(open_memstream(&text, &size));
    struct error err;
    size_t i;

    check_json(report);
    render_report(out, report, &full);
    json_array_foreach (json_object_get(report, "incidents"), i, incident) {
        render_incident(out, job, incident, &narrow);
        if (json_is_string(json_object_get(incident, "resolved")))
            render_resolution(out, job, incident, &narrow);
    }
    export_stacks(out, report, EXPORT_DOT, false, &err);
    export_stacks(out, report, EXPORT_FOLDED, true, &err);
    fclose(out);
    CHECK(strlen(text) == size);
    check_text(text);
    free(text);
}

void check_ranks(const char *text)
{
    struct arena *arena = arena_create();
    struct rankset set = {0};

    CHECK(!text || rankset_add_text(&set, text) == 0);
    CHECK(!text || text_equal(rankset_text(&set, arena), text));
    rankset_clear(&set);
    arena_destroy(arena);
}

void check_sendable(const Pb__Report *report)
{
    struct arena *arena = arena_create();
    size_t size, size_after;
    const uint8_t *sent = codec_encode(arena, &report->base, &size);
    const ProtobufCMessage *received =
        codec_decode(arena, &pb__report__descriptor, sent, size);
    const uint8_t *after;

    CHECK(size <= message_type_of(&report->base)->max_bytes);
    CHECK(received);
    after = codec_encode(arena, received, &size_after);
    CHECK(size_after == size && memcmp(sent, after, size) == 0);
    arena_destroy(arena);
}
