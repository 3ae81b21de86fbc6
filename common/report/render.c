#include "common/report/render.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/checkpoints.h"
#include "common/report/field.h"
#include "common/report/headline.h"
#include "common/report/listing.h"
#include "common/report/phrase.h"
#include "common/report/stacks.h"
#include "common/report/status.h"
#include "common/report/timeline.h"

enum {
    SCREEN_LINES = 23,     /* and one for the prompt */
    STACK_LINES = 8,       /* which notes may not take */
    MOST_HEADER_LINES = 4, /* that share the first incident's screen */
};

static bool locale_draws_boxes(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};

    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *locale = getenv(variables[i]);

        if (locale && *locale)
            return strcasestr(locale, "UTF-8") || strcasestr(locale, "UTF8");
    }
    return true;
}

struct render_style render_style_for(FILE *out)
{
    const char *no_colour = getenv("NO_COLOR");
    struct render_style style = {.unicode = locale_draws_boxes(),
                                 .columns = 80};
    struct winsize window;

    if (!isatty(fileno(out)))
        return style;
    style.colour =
        !(no_colour && *no_colour) && !text_equal(getenv("TERM"), "dumb");
    if (ioctl(fileno(out), TIOCGWINSZ, &window) == 0 && window.ws_col > 0)
        style.columns = window.ws_col;
    return style;
}

/* Adds as many whole notes as fit in max_lines, with a line for the rest. */
static void add_notes(struct page *page, const json_t *notes, size_t max_lines,
                      const char *more)
{
    size_t count = json_array_size(notes);

    for (size_t i = 0; i < count; i++) {
        const char *text = field_string(page->arena, json_array_get(notes, i));
        struct page note = page_start(page->arena, &page->style);

        page_wrap(&note, TONE_PLAIN, text ? text : "", 3);
        if (page->count + note.count + (i + 1 < count) > max_lines) {
            page_wrap(
                page, TONE_FAINT,
                arena_printf(page->arena, "... and %s: %s",
                             phrase_count(page->arena, count - i, "more note"),
                             more),
                1);
            return;
        }
        page_append(page, &note);
    }
}

static size_t less(size_t lines, size_t used)
{
    return lines > used ? lines - used : 0;
}

/* Keeps to one screen, of which used_lines are already taken. */
static void add_incident(struct page *page, const json_t *job,
                         const json_t *incident, size_t used_lines)
{
    struct arena *arena = page->arena;
    const char *summary = field_text(arena, incident, "summary");
    const char *next = field_text(arena, incident, "next_step");
    const char *more = field_flag(incident, "pasted")
                           ? "add --full"
                           : arena_printf(arena, "jobpulse show %s --full",
                                          field_name(arena, job, "id", "JOB"));
    struct page head = page_start(arena, &page->style);
    struct page notes = head;
    struct page foot = head;
    size_t room = page->style.full ? SIZE_MAX : less(SCREEN_LINES, used_lines);

    headline_draw(&head, job, incident);
    page_wrap(&head, TONE_PLAIN, summary ? summary : "", 4);
    page_line(&head, "");
    checkpoints_draw_facts(&foot, incident);
    if (next)
        page_wrap(&foot, TONE_STRONG, arena_printf(arena, "Next: %s", next), 3);
    if (field_text(arena, incident, "resolved"))
        headline_draw_resolution(&foot, job, incident);
    room = less(room, head.count + 1 + foot.count);
    add_notes(&notes, json_object_get(incident, "notes"),
              less(room, STACK_LINES), more);
    page_append(page, &head);
    stacks_draw(page, incident, less(room, notes.count), more);
    if (notes.count + foot.count > 0 && *page->lines[page->count - 1])
        page_line(page, "");
    page_append(page, &notes);
    page_append(page, &foot);
    if (page->style.full)
        listing_draw(page, incident);
}

void render_incident(FILE *out, const json_t *job, const json_t *incident,
                     const struct render_style *style)
{
    struct page page = page_start(arena_create(), style);

    add_incident(&page, job, incident, 0);
    page_write(&page, out);
    arena_destroy(page.arena);
}

void render_resolution(FILE *out, const json_t *job, const json_t *incident,
                       const struct render_style *style)
{
    struct page page = page_start(arena_create(), style);

    headline_draw_resolution(&page, job, incident);
    page_write(&page, out);
    arena_destroy(page.arena);
}

/* Adds ", BEFORE TEXT" to a list, unless text is missing. */
static const char *and_then(struct arena *arena, const char *list,
                            const char *before, const char *text)
{
    if (!text || !*text)
        return list;
    return arena_printf(arena, "%s%s%s%s", list, *list ? ", " : "", before,
                        text);
}

static const char *number_of(struct arena *arena, const json_t *object,
                             const char *key)
{
    const json_t *value = json_object_get(object, key);

    if (!json_is_integer(value))
        return field_name(arena, object, key, NULL);
    return arena_printf(arena, "%" JSON_INTEGER_FORMAT,
                        json_integer_value(value));
}

static void add_job(struct page *page, const json_t *job, const json_t *status)
{
    struct arena *arena = page->arena;
    /* A batch job's command is only the scheduler's copy of its script. */
    const char *command = field_text(
        arena, job, field_text(arena, job, "name") ? "name" : "command");
    const char *started = field_text(arena, job, "started");
    const char *facts = "";

    page_wrap(page, TONE_STRONG,
              arena_printf(arena, "%s%s%s", field_job_title(arena, job),
                           command ? ": " : "", command ? command : ""),
              1);
    if (clock_parse(started) >= 0)
        facts = arena_printf(arena, "started %.10s %.5s UTC", started,
                             strchr(started, 'T') + 1);
    facts =
        and_then(arena, facts, "user ", field_name(arena, job, "user", NULL));
    if (field_count(job, "attempt") > 0)
        facts = and_then(arena, facts, "attempt ",
                         number_of(arena, job, "attempt"));
    facts =
        and_then(arena, facts, "on ",
                 field_nodes(arena, job, "nodes",
                             page->style.full ? SIZE_MAX : FIELD_NAME_WIDTH));
    facts = and_then(arena, facts, "ran ",
                     field_time_between(arena, job, "started", "ended"));
    facts = and_then(arena, facts, "exit code ",
                     number_of(arena, job, "exit_code"));
    facts = and_then(arena, facts, "ended by signal ",
                     number_of(arena, job, "signal"));
    if (status)
        facts = and_then(arena, facts, "now: ", status_text(arena, status));
    page_wrap(page, TONE_PLAIN, facts, 2);
}

/* "No incident" means little unless it says what was watched. */
static void add_all_clear(struct page *page, const json_t *worlds)
{
    size_t count = json_array_size(worlds);
    uint64_t seen = 0;
    uint64_t unseen = 0;
    const char *text;

    for (size_t i = 0; i < count; i++) {
        const json_t *world = json_array_get(worlds, i);
        struct rankset ranks = field_ranks(page->arena, world, "unseen_ranks");
        uint32_t missing = rankset_count(&ranks);

        unseen += missing;
        seen += less(field_count(world, "size"), missing);
    }
    text = arena_printf(page->arena, "No incident in %s",
                        phrase_count(page->arena, seen, "watched rank"));
    if (count > 1)
        text = arena_printf(page->arena, "%s of %zu worlds", text, count);
    if (unseen > 0)
        text = arena_printf(page->arena, "%s; %s could not be seen", text,
                            phrase_count(page->arena, unseen, "rank"));
    if (count == 0)
        text = "No incident: no ranks were found to watch";
    page_wrap(page, TONE_PLAIN, arena_printf(page->arena, "%s.", text), 2);
}

static const char *describe_action(struct arena *arena, const json_t *entry)
{
    const char *time = field_text(arena, entry, "time");
    const char *reason = field_text(arena, entry, "reason");
    const char *when =
        clock_parse(time) < 0
            ? ""
            : arena_printf(arena, " at %.5s UTC", strchr(time, 'T') + 1);

    if (field_is(entry, "outcome", "skipped"))
        return arena_printf(arena, "No action was taken: %s.",
                            reason ? reason : "see jobpulse audit");
    if (field_is(entry, "outcome", "dry_run"))
        return arena_printf(
            arena, "The site's action would have run%s (dry run).", when);
    return arena_printf(
        arena, "The site's action for hung jobs was started%s%s%s.", when,
        reason ? "; " : "",
        reason                                    ? reason
        : field_is(entry, "outcome", "succeeded") ? ", and succeeded"
                                                  : "");
}

/* Of the incident, if there is one. */
static struct page draw_action(const struct page *page, const json_t *report,
                               const json_t *incident)
{
    struct page lines = page_start(page->arena, &page->style);
    const json_t *entry;
    size_t i;

    json_array_foreach (json_object_get(report, "actions"), i, entry) {
        if (json_equal(json_object_get(entry, "incident"),
                       json_object_get(incident, "id")))
            page_wrap(&lines, TONE_WARNING, describe_action(page->arena, entry),
                      2);
    }
    return lines;
}

void render_report(FILE *out, const json_t *report,
                   const struct render_style *style)
{
    const json_t *job = json_object_get(report, "job");
    const json_t *incidents = json_object_get(report, "incidents");
    const json_t *notices = json_object_get(report, "notices");
    struct page page = page_start(arena_create(), style);

    add_job(&page, job, json_object_get(report, "status"));
    checkpoints_draw_history(&page, json_object_get(report, "checkpoints"));
    for (size_t i = 0; i < json_array_size(notices); i++) {
        const char *text = field_string(page.arena, json_array_get(notices, i));

        page_wrap(&page, TONE_WARNING, text ? text : "", SIZE_MAX);
    }
    timeline_draw(&page, json_object_get(report, "timeline"));
    if (json_array_size(incidents) == 0)
        add_all_clear(&page, json_object_get(report, "worlds"));
    for (size_t i = 0; i < json_array_size(incidents); i++) {
        const json_t *incident = json_array_get(incidents, i);
        struct page action = draw_action(&page, report, incident);

        page_line(&page, "");
        add_incident(&page, job, incident,
                     action.count + (i == 0 && page.count <= MOST_HEADER_LINES
                                         ? page.count
                                         : 0));
        page_append(&page, &action);
    }
    page_write(&page, out);
    arena_destroy(page.arena);
}
