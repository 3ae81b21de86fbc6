#include "common/report/headline.h"

#include <string.h>

#include "common/report/field.h"
#include "common/report/phrase.h"

static const char *kind_of(struct arena *arena, const json_t *incident)
{
    char *kind =
        arena_strdup(arena, field_name(arena, incident, "kind", "hang"));

    for (char *gap = kind; (gap = strchr(gap, '_'));)
        *gap = ' ';
    return kind;
}

static void add_headline(struct page *page, const json_t *job,
                         const json_t *incident)
{
    struct arena *arena = page->arena;
    const json_t *stalled = json_object_get(incident, "stalled_seconds");
    bool confirmed = field_is(incident, "certainty", "confirmed");
    bool past = field_text(arena, incident, "resolved") ||
                field_text(arena, job, "ended");
    const char *still =
        json_is_number(stalled)
            ? phrase_duration(arena, json_number_value(stalled))
            : field_time_between(arena, incident, "began", "detected");
    const char *verb = confirmed ? (past ? "was hung" : "is hung")
                                 : (past ? "seemed hung" : "may be hung");
    const json_t *waits = json_object_get(incident, "waits");
    const char *what = "no progress";

    if (waits && field_flag(incident, "calls_return")) {
        struct rankset stuck = field_ranks(arena, waits, "stuck_ranks");

        verb = past ? "was partly hung" : "is partly hung";
        what = arena_printf(arena, "%s stuck",
                            phrase_count(arena, rankset_count(&stuck), "rank"));
    }
    if (json_is_true(json_object_get(incident, "advancing"))) {
        verb = past ? "was only partly watched" : "is only partly watched";
        still = NULL;
    }
    page_wrap(page, confirmed ? TONE_ALARM : TONE_WARNING,
              arena_printf(arena, "%s %s (%s%s%s): %s",
                           field_job_title(arena, job), verb,
                           confirmed ? "confirmed" : "suspected",
                           still ? arena_printf(arena, ", %s for ", what) : "",
                           still ? still : "", kind_of(arena, incident)),
              2);
}

static void add_slow_headline(struct page *page, const json_t *job,
                              const json_t *incident)
{
    struct arena *arena = page->arena;
    bool confirmed = field_is(incident, "certainty", "confirmed");
    bool past = field_text(arena, incident, "resolved") ||
                field_text(arena, job, "ended");

    page_wrap(
        page, TONE_WARNING,
        arena_printf(
            arena, "%s %s slowed down (%s, for %s): straggler",
            field_job_title(arena, job), past ? "was" : "is",
            confirmed ? "confirmed" : "suspected",
            phrase_duration(arena, field_count(incident, "stalled_seconds"))),
        2);
}

static void add_incomplete_headline(struct page *page, const json_t *job,
                                    const json_t *incident)
{
    bool confirmed = field_is(incident, "certainty", "confirmed");

    page_wrap(page, confirmed ? TONE_ALARM : TONE_WARNING,
              arena_printf(page->arena, "%s has ended (%s): %s",
                           field_job_title(page->arena, job),
                           confirmed ? "confirmed" : "suspected",
                           kind_of(page->arena, incident)),
              2);
}

/* Returns false, and adds nothing, for a hang. */
static bool add_death_headline(struct page *page, const json_t *job,
                               const json_t *incident)
{
    struct arena *arena = page->arena;
    const char *nodes =
        field_nodes(arena, incident, "culprit_nodes", FIELD_NAME_WIDTH);
    bool crashed = field_is(incident, "kind", "crash");

    if (!crashed && !field_flag(incident, "world_ended"))
        return false;
    page_wrap(
        page, TONE_ALARM,
        arena_printf(arena, "%s %s: %s%s%s %s", field_job_title(arena, job),
                     crashed ? "crashed" : "failed",
                     field_culprits(arena, incident), *nodes ? " on " : "",
                     nodes, crashed ? "failed first" : "lost"),
        2);
    return true;
}

void headline_draw(struct page *page, const json_t *job, const json_t *incident)
{
    if (field_is(incident, "kind", "checkpoint_incomplete"))
        add_incomplete_headline(page, job, incident);
    else if (field_is(incident, "kind", "unknown"))
        page_wrap(page, TONE_WARNING,
                  "the text does not tell whether the job is hung, or why", 2);
    else if (field_is(incident, "kind", "straggler"))
        add_slow_headline(page, job, incident);
    else if (!add_death_headline(page, job, incident))
        add_headline(page, job, incident);
}

void headline_draw_resolution(struct page *page, const json_t *job,
                              const json_t *incident)
{
    const char *length =
        field_time_between(page->arena, incident, "began", "resolved");

    page_wrap(page, TONE_RELIEF,
              arena_printf(page->arena, "%s %s%s%s: %s resolved",
                           field_job_title(page->arena, job),
                           field_is(incident, "kind", "straggler")
                               ? "stopped waiting for slow ranks"
                               : "moved again",
                           length ? " after " : "", length ? length : "",
                           kind_of(page->arena, incident)),
              2);
}
