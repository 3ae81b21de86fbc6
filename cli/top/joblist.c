#include "cli/top/joblist.h"

#include <sys/param.h>

#include "common/report/field.h"
#include "common/report/phrase.h"
#include "common/report/status.h"

#define GAP 2

enum column {
    JOB,
    USER,
    NAME,
    RANKS,
    AGE,
    STATE,
    NODES,
    COLUMNS,
};

static const struct {
    const char *title;
    int max_width;
    bool right;
} columns[COLUMNS] = {
    {"JOB", 20, false},   {"USER", 12, false}, {"NAME", 20, false},
    {"RANKS", 9, true},   {"AGE", 12, true},   {"STATE", 60, false},
    {"NODES", 30, false},
};

static const enum column first_to_go[] = {NODES, AGE, NAME, USER, RANKS};

/* As a job's "status" names them, worst first. */
static const struct {
    const char *state;
    const char *words;
    enum tone tone;
} states[] = {
    {"hung", "hung", TONE_ALARM},
    {"crashed", "crashed", TONE_ALARM},
    {"suspected", "may be hung", TONE_WARNING},
    {"silent", "silent", TONE_WARNING},
    {"still", "still", TONE_PLAIN},
    {"suspended", "suspended", TONE_PLAIN},
    {"slowed", "slowed", TONE_WARNING},
    {"advancing", "advancing", TONE_RELIEF},
    {"no_ranks", "without ranks", TONE_FAINT},
};

struct row {
    const char *cells[COLUMNS];
    enum tone tone;
};

enum tone joblist_tone(const json_t *status)
{
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (field_is(status, "state", states[i].state))
            return states[i].tone;
    }
    return TONE_PLAIN;
}

static const char *or_none(const char *text)
{
    return text && *text ? text : FIELD_NONE;
}

const char *joblist_name(struct arena *arena, const json_t *job)
{
    const char *name = field_text(arena, job, "name");

    name = name ? name : field_text(arena, job, "command");
    return name ? name : "";
}

static void add_summary(struct page *page, const json_t *list)
{
    const json_t *jobs = json_object_get(list, "jobs");
    uint32_t omitted = field_count(list, "omitted");
    size_t counts[COUNT_OF(states)] = {0};
    const char *text = page_paint(
        page, TONE_STRONG,
        phrase_count(page->arena, json_array_size(jobs) + omitted, "job"));
    const char *joint = ": ";

    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *status =
            json_object_get(json_array_get(jobs, i), "status");

        for (size_t j = 0; j < COUNT_OF(states); j++)
            counts[j] += field_is(status, "state", states[j].state);
    }
    for (size_t j = 0; j < COUNT_OF(states); j++) {
        if (counts[j] == 0)
            continue;
        text =
            arena_printf(page->arena, "%s%s%s", text, joint,
                         page_paint(page, states[j].tone,
                                    arena_printf(page->arena, "%zu %s",
                                                 counts[j], states[j].words)));
        joint = ", ";
    }
    if (omitted > 0)
        text = arena_printf(page->arena, "%s, %u no worse and not listed", text,
                            omitted);
    page_line(page, text);
    page_line(page, "");
}

static struct row row_of(struct arena *arena, const json_t *entry)
{
    const json_t *job = json_object_get(entry, "job");
    const json_t *status = json_object_get(entry, "status");
    uint32_t ranks = field_count(status, "ranks");

    return (struct row){
        {or_none(field_text(arena, job, "id")), field_owner(arena, job),
         or_none(joblist_name(arena, job)),
         ranks ? arena_printf(arena, "%u", ranks) : FIELD_NONE,
         field_age(arena, job), status_text(arena, status),
         or_none(field_nodes(arena, job, "nodes", columns[NODES].max_width))},
        joblist_tone(status)};
}

/* A column that is left out has width 0. */
static void lay_out(const struct row *rows, size_t count, int room,
                    int widths[COLUMNS])
{
    for (enum column column = 0; column < COLUMNS; column++) {
        widths[column] = 0;
        for (size_t i = 0; i < count; i++)
            widths[column] =
                MAX(widths[column], phrase_width(rows[i].cells[column]));
        widths[column] = MIN(widths[column], columns[column].max_width);
        room -= GAP + widths[column];
    }
    for (size_t i = 0; i < COUNT_OF(first_to_go) && room < 0; i++) {
        room += GAP + widths[first_to_go[i]];
        widths[first_to_go[i]] = 0;
    }
}

static void add_row(struct page *page, const struct row *row,
                    const int widths[COLUMNS], bool chosen)
{
    enum column last = widths[NODES] ? NODES : STATE;
    const char *line = "";

    for (enum column column = 0; column <= last; column++) {
        const char *cell =
            phrase_cut(page->arena, row->cells[column], widths[column]);
        int spare = MAX(widths[column] - phrase_width(cell), 0);
        int before = columns[column].right ? spare : 0;

        if (widths[column] == 0)
            continue;
        if (column == STATE && !chosen)
            cell = page_paint(page, row->tone, cell);
        line = arena_printf(page->arena, "%s%s %*s%s%*s", line,
                            chosen && column == JOB ? ">" : " ", before, "",
                            cell, column == last ? 0 : spare - before, "");
    }
    page_line(page, chosen ? page_paint(page, TONE_CHOSEN, line) : line);
}

void joblist_draw(struct page *page, int width, const json_t *list,
                  const struct joblist_window *window)
{
    const json_t *jobs = json_object_get(list, "jobs");
    size_t rest =
        json_array_size(jobs) - MIN(window->first, json_array_size(jobs));
    size_t count = MIN(window->count, rest);
    struct row *rows = arena_alloc(page->arena, count + 1, sizeof(*rows));
    int widths[COLUMNS];

    if (json_array_size(jobs) == 0) {
        page_line(page, "No running jobs.");
        return;
    }
    for (enum column column = 0; column < COLUMNS; column++)
        rows[0].cells[column] = columns[column].title;
    for (size_t i = 0; i < count; i++)
        rows[i + 1] =
            row_of(page->arena, json_array_get(jobs, window->first + i));
    lay_out(rows, count + 1, width, widths);
    add_summary(page, list);
    add_row(page, &rows[0], widths, false);
    for (size_t i = 0; i < count; i++)
        add_row(page, &rows[i + 1], widths,
                window->first + i == window->chosen);
}
