#include "common/report/listing.h"

#include <ctype.h>

#include "common/report/field.h"
#include "common/report/phrase.h"

/* before and the member's text, or "" if it is missing. */
static const char *optional(struct arena *arena, const char *before,
                            const json_t *object, const char *key)
{
    const char *text = field_text(arena, object, key);

    return text ? arena_printf(arena, "%s%s", before, text) : "";
}

static void add_frame(struct page *page, size_t index, const json_t *frame)
{
    struct arena *arena = page->arena;
    const char *function = field_text(arena, frame, "function");
    uint32_t line = field_count(frame, "line");
    bool foreign = field_text(arena, frame, "layer") &&
                   !field_is(frame, "layer", "application");
    const char *text = arena_printf(
        arena, "  #%-2zu %s%s%s%s%s%s%s", index, function ? function : "??",
        optional(arena, "  ", frame, "file"),
        line ? arena_printf(arena, ":%u", line) : "",
        optional(arena, "  ", frame, "module"),
        optional(arena, "+", frame, "offset"),
        field_flag(frame, "signal") ? "  (signal)" : "",
        field_flag(frame, "guessed") ? "  (guessed)" : "");

    page_line(page, page_paint(page, foreign ? TONE_FAINT : TONE_PLAIN, text));
}

/* "Ranks 0-1" or "Another thread of one process (pid 51)". */
static const char *title_of(struct arena *arena, bool thread,
                            const json_t *group)
{
    const char *ranks = optional(arena, " ", group, "ranks");
    struct rankset known = field_ranks(arena, group, "ranks");
    uint32_t total = field_count(group, "count");
    size_t count;
    const char **names = field_list(arena, group, "processes", &count);
    const char *title =
        arena_printf(arena, "rank%s%s", total == 1 ? "" : "s", ranks);
    char *line;

    if (count > 0)
        title = arena_printf(
            arena, "%s%s%s", *ranks ? title : "", *ranks ? " and " : "",
            phrase_processes(arena, total - rankset_count(&known), names,
                             count));
    line =
        arena_printf(arena, "%s%s", thread ? "another thread of " : "", title);
    *line = (char)toupper((unsigned char)*line);
    return line;
}

static void add_group(struct page *page, bool thread, const json_t *group)
{
    struct arena *arena = page->arena;
    const json_t *frames = json_object_get(group, "frames");
    const char *nodes = field_nodes(arena, group, "nodes", SIZE_MAX);

    page_line(page, "");
    page_wrap(
        page, TONE_STRONG,
        arena_printf(arena, "%s%s%s%s%s%s%s%s", title_of(arena, thread, group),
                     *nodes ? " on " : "", nodes,
                     optional(arena, ": ", group, "state"),
                     optional(arena, " in ", group, "call"),
                     optional(arena, ", transport ", group, "transport"),
                     field_flag(group, "working") ? ", at work" : "",
                     optional(arena, ", on a lock: ", group, "locked_ranks")),
        SIZE_MAX);
    for (size_t i = 0; i < json_array_size(frames); i++)
        add_frame(page, i, json_array_get(frames, i));
}

static void add_fact(struct page *page, const char *label, const char *text)
{
    if (text && *text)
        page_line(page, arena_printf(page->arena, "%-12s %s", label, text));
}

static void add_context(struct page *page, const json_t *incident)
{
    static const struct {
        const char *label;
        bool in_context;
        const char *key;
    } facts[] = {
        {"World:", false, "world"},
        {"Began:", false, "began"},
        {"Detected:", false, "detected"},
        {"Resolved:", false, "resolved"},
        {"Signature:", false, "signature"},
        {"Watched by:", false, "rung"},
        {"Executable:", true, "executable"},
        {"Directory:", true, "directory"},
        {"MPI library:", true, "mpi_library"},
    };
    const json_t *context = json_object_get(incident, "context");
    const json_t *transports = json_object_get(context, "transports");

    page_line(page, "");
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        add_fact(page, facts[i].label,
                 field_text(page->arena,
                            facts[i].in_context ? context : incident,
                            facts[i].key));
    for (size_t i = 0; i < json_array_size(transports); i++)
        add_fact(page, i == 0 ? "Transports:" : "",
                 field_string(page->arena, json_array_get(transports, i)));
}

void listing_draw_threads(struct page *page, const json_t *threads)
{
    for (size_t t = 0; t < json_array_size(threads); t++) {
        const json_t *thread = json_array_get(threads, t);
        const json_t *frames = json_object_get(thread, "frames");
        const char *title = arena_printf(
            page->arena, "Rank %u%s, thread %u%s", field_count(thread, "rank"),
            optional(page->arena, " on ", thread, "node"),
            field_count(thread, "tid"),
            json_array_size(frames) ? "" : ": unseen");

        page_line(page, "");
        page_line(page, page_paint(page, TONE_STRONG, title));
        for (size_t i = 0; i < json_array_size(frames); i++)
            add_frame(page, i, json_array_get(frames, i));
    }
}

void listing_draw(struct page *page, const json_t *incident)
{
    const json_t *groups = json_object_get(incident, "groups");
    const json_t *threads = json_object_get(incident, "threads");

    add_context(page, incident);
    for (size_t i = 0; i < json_array_size(groups); i++)
        add_group(page, false, json_array_get(groups, i));
    for (size_t i = 0; i < json_array_size(threads); i++)
        add_group(page, true, json_array_get(threads, i));
}
