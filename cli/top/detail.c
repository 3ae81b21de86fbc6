#include "cli/top/detail.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/top/joblist.h"
#include "cli/top/past.h"
#include "common/report/field.h"
#include "common/report/phrase.h"
#include "common/report/status.h"

enum {
    NODES_BYTES = 30,
    NAME_WIDTH = 30,
    /* The share of the screen's rows that each picture may take. */
    CALM_DIVISOR = 4,
    TROUBLED_DIVISOR = 10,
};

/* The one that the status names, or the last of a job that has ended. */
static const json_t *incident_of(const json_t *report)
{
    const json_t *incidents = json_object_get(report, "incidents");
    const json_t *status = json_object_get(report, "status");

    for (size_t i = json_array_size(incidents); i-- > 0;) {
        const json_t *each = json_array_get(incidents, i);

        if (!status || json_equal(json_object_get(each, "id"),
                                  json_object_get(status, "incident")))
            return each;
    }
    return NULL;
}

/* That of the incident, else the latest that is live, else the latest. */
static size_t foremost(const json_t *worlds, const json_t *incident)
{
    size_t best = json_array_size(worlds) - 1;

    for (size_t i = 0; i < json_array_size(worlds); i++) {
        const json_t *world = json_array_get(worlds, i);

        if (json_equal(json_object_get(world, "world"),
                       json_object_get(incident, "world")))
            return i;
        if (json_object_get(world, "now"))
            best = i;
    }
    return best;
}

static void add_head(struct page *page, const json_t *report)
{
    struct arena *arena = page->arena;
    const json_t *job = json_object_get(report, "job");
    const json_t *status = json_object_get(report, "status");
    const char *id = field_text(arena, job, "id");
    const char *name = joblist_name(arena, job);
    const char *nodes = field_nodes(arena, job, "nodes", NODES_BYTES);

    page_line(page,
              arena_printf(
                  arena, "%s %s",
                  page_paint(page, TONE_STRONG,
                             arena_printf(arena, "Job %s:", id ? id : "?")),
                  page_paint(page, joblist_tone(status),
                             status ? status_text(arena, status) : "ended")));
    page_line(page, arena_printf(arena, "%s%s%s%s%s",
                                 phrase_cut(arena, name, NAME_WIDTH),
                                 *name ? ", of user " : "User ",
                                 field_owner(arena, job), *nodes ? " on " : "",
                                 nodes));
}

/* The bytes of line that fill width, ending at a space if there is one. */
static size_t fitting_bytes(const char *line, int width)
{
    size_t end = 0, space = 0;

    for (; line[end]; end++) {
        if (line[end] == '\033')
            end += strcspn(line + end + 1, "m") + !!strchr(line + end, 'm');
        else if ((width -= phrase_byte_width(line[end])) < 0 && end > 0)
            return space ? space : end;
        else if (line[end] == ' ')
            space = end + 1;
    }
    return end;
}

/* A report is never laid out as narrow as some terminals are. */
static void add_folded(struct page *page, const char *line, int width)
{
    do {
        size_t length = fitting_bytes(line, MAX(width, 2));

        page_line(page, arena_printf(page->arena, "%.*s", (int)length, line));
        line += length;
    } while (*line);
}

static void add_incident(struct page *page, int width, const json_t *job,
                         const json_t *incident)
{
    char *text = NULL;
    size_t size;
    FILE *out = xcheck(open_memstream(&text, &size));

    render_incident(out, job, incident, &page->style);
    fclose(out);
    page_line(page, "");
    for (char *rest = xcheck(text); rest && *rest;)
        add_folded(page, strsep(&rest, "\n"), width);
    free(text);
}

static void add_world(struct page *page, struct extent room,
                      const json_t *activity, size_t index)
{
    const json_t *worlds = json_object_get(activity, "worlds");
    const json_t *world = json_array_get(worlds, index);
    const char *name = field_text(page->arena, world, "world");
    uint32_t omitted = field_count(activity, "omitted_worlds");

    if (json_array_size(worlds) + omitted > 1)
        page_line(
            page,
            arena_printf(page->arena, "World %zu of %zu%s: %s", index + 1,
                         json_array_size(worlds),
                         omitted ? arena_printf(page->arena,
                                                " (%u more not drawn)", omitted)
                                 : "",
                         name ? name : "?"));
    rankmap_draw(page, room, world);
    past_draw(page, room, world);
}

void detail_draw(struct page *page, struct extent screen, const json_t *answer,
                 size_t turns)
{
    const json_t *report = json_object_get(answer, "report");
    const json_t *activity = json_object_get(answer, "activity");
    const json_t *worlds = json_object_get(activity, "worlds");
    const json_t *incident = incident_of(report);
    struct extent room = {screen.columns,
                          screen.rows /
                              (incident ? TROUBLED_DIVISOR : CALM_DIVISOR)};

    add_head(page, report);
    if (json_array_size(worlds) > 0) {
        add_world(page, room, activity,
                  (foremost(worlds, incident) + turns) %
                      json_array_size(worlds));
    } else {
        page_line(page, "");
        page_line(page, "No activity of its ranks is on record.");
    }
    if (incident)
        add_incident(page, screen.columns, json_object_get(report, "job"),
                     incident);
}
