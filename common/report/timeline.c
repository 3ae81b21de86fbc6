#include "common/report/timeline.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/report/phrase.h"

#define MOST_EVENTS 5

static const char *how(struct arena *arena, const json_t *event)
{
    const char *signal = field_text(arena, event, "signal");

    if (field_is(event, "cause", "memory"))
        return "ran out of memory";
    if (field_is(event, "cause", "abort"))
        return "aborted";
    if (signal)
        return arena_printf(arena, "died of %s", signal);
    if (field_is(event, "cause", "exit"))
        return arena_printf(arena, "exited with status %u",
                            field_count(event, "exit_code"));
    return "ended";
}

static void draw_death(struct page *page, const json_t *event)
{
    struct arena *arena = page->arena;
    const char *time = field_text(arena, event, "time");
    const char *node = field_text(arena, event, "node");
    struct rankset ranks = field_ranks(arena, event, "ranks");

    page_wrap(page, TONE_PLAIN,
              arena_printf(arena, "%.8s UTC: %s on %s %s; the job went on.",
                           clock_parse(time) < 0 ? "?" : strchr(time, 'T') + 1,
                           phrase_ranks(arena, &ranks), node ? node : "?",
                           how(arena, event)),
              2);
}

void timeline_draw(struct page *page, const json_t *timeline)
{
    size_t count = json_array_size(timeline);
    size_t first =
        page->style.full || count <= MOST_EVENTS ? 0 : count - MOST_EVENTS;

    if (first > 0)
        page_wrap(
            page, TONE_FAINT,
            arena_printf(page->arena, "... %s (--full shows all)",
                         phrase_count(page->arena, first, "earlier event")),
            1);
    for (size_t i = first; i < count; i++) {
        if (field_is(json_array_get(timeline, i), "event", "death"))
            draw_death(page, json_array_get(timeline, i));
    }
}
