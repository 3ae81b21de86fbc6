#include "cli/doctor/sheet.h"

#include <string.h>

#include "common/base/text.h"
#include "common/report/field.h"
#include "common/report/page.h"
#include "common/report/phrase.h"

enum {
    STATUS_WIDTH = 8,
    NAME_WIDTH = 12,
    MARGIN = 2 + STATUS_WIDTH + 1 + NAME_WIDTH + 1,
};

static enum tone tone_of(const json_t *check)
{
    if (field_is(check, "status", "problem"))
        return TONE_ALARM;
    if (field_is(check, "status", "warning"))
        return TONE_WARNING;
    return field_is(check, "status", "ok") ? TONE_RELIEF : TONE_FAINT;
}

static const char *heading_of(const json_t *check)
{
    if (field_is(check, "group", "kernel"))
        return "What the kernel allows you";
    return field_is(check, "group", "run") ? "For jobpulse run"
                                           : "The cluster's services";
}

/* Breaks at spaces alone, so that a path can be copied. */
static void add_wrapped(struct page *page, const char *lead, const char *text)
{
    char *rest = arena_strdup(page->arena, text);
    const char *line = "";

    for (const char *word; (word = strsep(&rest, " "));) {
        if (*line && MARGIN + phrase_width(line) + 1 + phrase_width(word) >
                         page->style.columns) {
            page_line(page, arena_printf(page->arena, "%s%s", lead, line));
            lead = arena_printf(page->arena, "%*s", MARGIN, "");
            line = "";
        }
        line =
            arena_printf(page->arena, "%s%s%s", line, *line ? " " : "", word);
    }
    page_line(page, arena_printf(page->arena, "%s%s", lead, line));
}

static void add_check(struct page *page, const json_t *check, const char *name)
{
    struct arena *arena = page->arena;
    const char *status =
        arena_printf(arena, "%-*s", STATUS_WIDTH, field_raw(check, "status"));

    add_wrapped(page,
                arena_printf(arena, "  %s %-*s ",
                             page_paint(page, tone_of(check), status),
                             NAME_WIDTH, name),
                field_raw(check, "message"));
    if (field_raw(check, "mend"))
        add_wrapped(page,
                    arena_printf(arena, "%*s%s ", MARGIN - 9, "",
                                 page_paint(page, TONE_STRONG, "to mend:")),
                    field_raw(check, "mend"));
}

static bool agree(const json_t *a, const json_t *b, const char *member)
{
    return json_equal(json_object_get(a, member), json_object_get(b, member));
}

/* How many checks there are from first to the end of its group, if all were
 * skipped for one reason. Else 0. */
static size_t count_alike(const json_t *checks, size_t first)
{
    const json_t *head = json_array_get(checks, first);
    size_t end = first;

    for (; agree(head, json_array_get(checks, end), "group"); end++) {
        const json_t *each = json_array_get(checks, end);

        if (!field_is(each, "status", "skipped") ||
            !agree(head, each, "message"))
            return 0;
    }
    return end - first;
}

static void add_summary(struct page *page, const json_t *checks)
{
    struct arena *arena = page->arena;
    size_t problems = 0, warnings = 0;

    for (size_t i = 0; i < json_array_size(checks); i++) {
        problems += field_is(json_array_get(checks, i), "status", "problem");
        warnings += field_is(json_array_get(checks, i), "status", "warning");
    }
    page_line(page,
              page_paint(page,
                         problems   ? TONE_ALARM
                         : warnings ? TONE_WARNING
                                    : TONE_RELIEF,
                         arena_printf(
                             arena, "%s, %s.",
                             problems ? phrase_count(arena, problems, "problem")
                                      : "No problems",
                             warnings ? phrase_count(arena, warnings, "warning")
                                      : "no warnings")));
}

void sheet_print(const json_t *checkup, FILE *out)
{
    const json_t *checks = json_object_get(checkup, "checks");
    struct render_style style = render_style_for(out);
    struct page page = page_start(arena_create(), &style);
    const json_t *before = NULL;

    for (size_t i = 0; i < json_array_size(checks);) {
        const json_t *check = json_array_get(checks, i);
        size_t alike = 0;

        if (!agree(before, check, "group")) {
            page_line(&page, page_paint(&page, TONE_STRONG, heading_of(check)));
            alike = count_alike(checks, i);
        }
        add_check(&page, check, alike ? "all" : field_raw(check, "name"));
        before = check;
        i += alike ? alike : 1;
    }
    add_summary(&page, checks);
    page_write(&page, out);
    arena_destroy(page.arena);
}
