#include "cli/history/views.h"

#include <unistd.h>

#include "cli/table.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/report/phrase.h"
#include "common/report/render.h"

#define SIGNATURE_DIGITS 8
#define INDENT 2

const char *views_job(struct arena *arena, const char *id, const json_t *job,
                      bool with_user)
{
    const char *user = field_text(arena, job, "user");

    if (field_count(job, "attempt") > 0)
        id = arena_printf(arena, "%s #%u", id, field_count(job, "attempt"));
    if (!user)
        user = arena_printf(arena, "%u", field_count(job, "uid"));
    return with_user ? arena_printf(arena, "%s (%s)", id, user) : id;
}

int views_width(void)
{
    return isatty(STDOUT_FILENO) ? render_style_for(stdout).columns : 0;
}

static const char *count_of(struct arena *arena, const json_t *row,
                            const char *member)
{
    return arena_printf(arena, "%u", field_count(row, member));
}

static const char *hours_of(struct arena *arena, const json_t *row)
{
    double hours = field_real(row, "core_hours");

    if (hours < 0.01)
        return hours > 0 ? "<0.01" : "0";
    return arena_printf(arena, "%.*f", hours < 1 ? 2 : hours < 100, hours);
}

static const char *signature_of(struct arena *arena, const json_t *row)
{
    return arena_printf(arena, "%.*s", SIGNATURE_DIGITS,
                        field_cell(arena, row, "signature"));
}

static void print_more(const json_t *answer)
{
    if (field_flag(answer, "more"))
        puts("There are more; --limit lists them.");
}

static void print_totals(struct arena *arena, const json_t *answer)
{
    const json_t *totals = json_object_get(answer, "totals");
    const json_t *expired = json_object_get(totals, "expired");
    const char *runs = phrase_count(arena, field_count(totals, "runs"), "run");

    print_more(answer);
    if (field_count(totals, "incidents") == 0)
        printf("No incident in %s.\n", runs);
    else
        printf(
            "In all: %s in %u of %s, and %s core-hours hung.\n",
            phrase_count(arena, field_count(totals, "incidents"), "incident"),
            field_count(totals, "runs_with_incidents"), runs,
            hours_of(arena, totals));
    if (json_is_object(expired))
        printf(
            "Retention has kept only daily totals of %s more, up to %s: %s, "
            "%s core-hours.\n",
            phrase_count(arena, field_count(expired, "runs"), "run"),
            field_cell(arena, expired, "last_day"),
            phrase_count(arena, field_count(expired, "incidents"), "incident"),
            hours_of(arena, expired));
}

static bool has_others(const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (field_count(json_array_get(rows, i), "uid") != geteuid())
            return true;
    }
    return false;
}

void views_incidents(const json_t *answer)
{
    static const struct table_column columns[] = {
        {"DETECTED", TABLE_LEFT},    {"JOB", TABLE_LEFT},
        {"KIND", TABLE_LEFT},        {"SIGNATURE", TABLE_LEFT},
        {"CORE-HOURS", TABLE_RIGHT}, {"SUMMARY", TABLE_LEFT},
    };
    const json_t *rows = json_object_get(answer, "incidents");
    struct arena *arena = arena_create();
    struct table *table = table_create(arena, columns, COUNT_OF(columns));
    bool with_user = has_others(rows);
    const json_t *row;
    size_t i;

    json_array_foreach (rows, i, row) {
        const char *cells[COUNT_OF(columns)] = {
            field_minute(arena, row, "detected"),
            views_job(arena, field_cell(arena, row, "job"), row, with_user),
            field_cell(arena, row, "kind"),
            signature_of(arena, row),
            arena_printf(arena, "%s%s", hours_of(arena, row),
                         field_flag(row, "open") ? "+" : ""),
            field_cell(arena, row, "summary"),
        };

        table_add_row(table, cells);
    }
    if (json_array_size(rows) > 0)
        table_print(table, stdout, views_width());
    else
        puts("No incidents.");
    print_more(answer);
    arena_destroy(arena);
}

/* " in app, solver" or "". Builds in several places share a name. */
static const char *programs_of(struct arena *arena, const json_t *row)
{
    const json_t *all = json_object_get(row, "executables");
    json_t *seen = xcheck(json_object());
    const char *text = "";

    for (size_t i = 0; i < json_array_size(all); i++) {
        const char *name =
            text_basename(field_cell(arena, json_array_get(all, i), "name"));

        if (!json_object_get(seen, name))
            text = arena_printf(arena, "%s%s %s", text, i ? "," : " in", name);
        json_object_set(seen, name, json_true());
    }
    json_decref(seen);
    return text;
}

static void print_signature(struct arena *arena, const json_t *row)
{
    const char *summary = field_cell(arena, row, "summary");
    uint32_t users = field_count(row, "users");

    printf("%s  %s%s%s\n", signature_of(arena, row),
           field_cell(arena, row, "kind"), programs_of(arena, row),
           users > 1 ? arena_printf(arena, ", for %u users", users) : "");
    printf("%*s%s\n", INDENT, "", field_cell(arena, row, "pattern"));
    printf("%*s", INDENT, "");
    if (field_real(row, "core_hours") > 0)
        printf("%s core-hours %s; ", hours_of(arena, row),
               field_is(row, "kind", "straggler") ? "lost" : "hung");
    if (field_count(row, "incidents") > 1)
        printf("first %.10s, last ", field_minute(arena, row, "first"));
    printf("%s in job %s:\n", field_minute(arena, row, "last"),
           field_cell(arena, json_object_get(row, "latest"), "job"));
    if (views_width() > 0)
        summary = phrase_cut(arena, summary, views_width() - INDENT);
    printf("%*s%s\n\n", INDENT, "", summary);
}

void views_signatures(const json_t *answer)
{
    const json_t *rows = json_object_get(answer, "signatures");
    struct arena *arena = arena_create();

    for (size_t i = 0; i < json_array_size(rows); i++)
        print_signature(arena, json_array_get(rows, i));
    print_totals(arena, answer);
    arena_destroy(arena);
}

void views_nodes(const json_t *answer)
{
    static const struct table_column columns[] = {
        {"NODE", TABLE_LEFT},      {"RUNS", TABLE_RIGHT},
        {"CULPRIT", TABLE_RIGHT},  {"OBSERVED", TABLE_RIGHT},
        {"EXPECTED", TABLE_RIGHT}, {"RATIO", TABLE_RIGHT},
        {"SCORE", TABLE_RIGHT},    {"MOSTLY", TABLE_LEFT},
    };
    const json_t *rows = json_object_get(answer, "nodes");
    struct arena *arena = arena_create();
    struct table *table = table_create(arena, columns, COUNT_OF(columns));
    bool any_stands_out = false;
    const json_t *row;
    size_t i;

    json_array_foreach (rows, i, row) {
        const char *cells[COUNT_OF(columns)] = {
            arena_printf(arena, "%s%s", field_cell(arena, row, "node"),
                         field_flag(row, "stands_out") ? " *" : ""),
            count_of(arena, row, "runs"),
            count_of(arena, row, "as_culprit"),
            arena_printf(arena, "%.2f", field_real(row, "observed")),
            arena_printf(arena, "%.2f", field_real(row, "expected")),
            arena_printf(arena, "%.1f", field_real(row, "ratio")),
            arena_printf(arena, "%.2f", field_real(row, "score")),
            field_cell(arena, row, "kind"),
        };

        any_stands_out |= field_flag(row, "stands_out");
        table_add_row(table, cells);
    }
    if (json_array_size(rows) > 0) {
        table_print(table, stdout, views_width());
        printf("\n%s\nSCORE is the ratio, discounted where the counts are "
               "small.\n",
               any_stands_out
                   ? "* Implicated more often than chance is likely to explain."
                   : "Chance could explain each of these.");
    } else if (field_count(json_object_get(answer, "totals"), "incidents")) {
        puts("No such node is implicated.");
    }
    print_totals(arena, answer);
    arena_destroy(arena);
}
