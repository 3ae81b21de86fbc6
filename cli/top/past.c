#include "cli/top/past.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "common/report/field.h"
#include "common/report/phrase.h"

enum {
    FIGURE_WIDTH = 20,
    LEAST_CELLS = 8,
    MOST_COLUMNS = 256,
    LEVELS = 7,
};

/* Cell N shows per_cell of the chart's columns, from first + N * per_cell. */
struct frame {
    struct page *page;
    const json_t *chart;
    bool live;
    uint32_t first;
    uint32_t per_cell;
    uint32_t cells;
};

static enum state state_at(const struct frame *frame, size_t row, uint32_t cell)
{
    const char *letters = field_raw(
        json_array_get(json_object_get(frame->chart, "rows"), row), "states");
    size_t from = frame->first + (size_t)cell * frame->per_cell;
    size_t end = letters ? MIN(strlen(letters), from + frame->per_cell) : 0;
    enum state state = STATE_UNSEEN;

    for (size_t i = from; i < end; i++)
        state = state_over_time(state, state_of_letter(letters[i]));
    return state;
}

static enum state state_of_rows(const struct frame *frame, size_t first,
                                size_t end, uint32_t cell)
{
    size_t rows = json_array_size(json_object_get(frame->chart, "rows"));
    uint64_t totals[STATE_COUNT] = {0};
    unsigned present = 0;

    for (size_t row = 0; row < rows; row++) {
        enum state state = state_at(frame, row, cell);

        totals[state]++;
        if (row >= first && row < end)
            present |= 1U << state;
    }
    return state_among(present, totals);
}

static void add_states(const struct frame *frame, int max_lines)
{
    struct arena *arena = frame->page->arena;
    const json_t *rows = json_object_get(frame->chart, "rows");
    size_t per_line = howmany(json_array_size(rows), (size_t)MAX(max_lines, 1));

    for (size_t row = 0; row < json_array_size(rows); row += per_line) {
        struct rankset ranks =
            field_ranks(arena, json_array_get(rows, row), "ranks");
        const char *line =
            arena_printf(arena, "%*u%s ", RANKMAP_MARGIN - 2,
                         ranks.range_count ? ranks.ranges[0].first : 0,
                         per_line > 1 || rankset_count(&ranks) > 1 ? "+" : " ");

        for (uint32_t cell = 0; cell < frame->cells; cell++)
            line = arena_printf(
                arena, "%s%s", line,
                rankmap_cell(frame->page,
                             state_of_rows(frame, row, row + per_line, cell)));
        page_line(frame->page, line);
    }
}

/* NAN if it is unknown. */
static double mean_at(const struct frame *frame, const json_t *values,
                      uint32_t cell)
{
    double sum = 0;
    int count = 0;

    for (size_t i = 0; i < frame->per_cell; i++) {
        const json_t *value = json_array_get(
            values, frame->first + (size_t)cell * frame->per_cell + i);

        count += json_is_number(value);
        sum += fmax(json_number_value(value), 0);
    }
    return count ? sum / count : NAN;
}

/* Such as "1.5 MiB/s" or "20 k calls/s". */
static const char *figure(struct arena *arena, double rate,
                          const json_t *series)
{
    static const char *const sizes[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    static const char *const counts[] = {"", "k", "M", "G", "T"};
    bool bytes = field_is(series, "unit", "bytes/s");
    const char *unit = field_text(arena, series, "unit");
    size_t scale = 0;

    for (; rate >= 999.5 && scale + 1 < COUNT_OF(sizes); scale++)
        rate /= bytes ? 1024 : 1000;
    if (bytes)
        return arena_printf(arena, "%.3g %s/s", rate, sizes[scale]);
    return arena_printf(arena, "%.3g%s %s", rate, counts[scale],
                        unit ? unit : "");
}

static const char *bar(const struct page *page, double value, double peak)
{
    static const char *const blocks[LEVELS] = {"▁", "▂", "▃", "▄",
                                               "▅", "▆", "▇"};
    static const char *const marks[LEVELS] = {".", ".", ":", ":",
                                              "+", "+", "#"};
    double level = ceil(value / peak * LEVELS) - 1;

    if (!(level >= 0))
        return value == 0 ? page_paint(page, TONE_FAINT, "_") : " ";
    return (page->style.unicode ? blocks : marks)[(int)MIN(level, LEVELS - 1)];
}

static void add_series(const struct frame *frame, const char *name)
{
    struct arena *arena = frame->page->arena;
    const json_t *series =
        json_object_get(json_object_get(frame->chart, "series"), name);
    const json_t *values = json_object_get(series, "values");
    const char *line = arena_printf(arena, "%*s ", RANKMAP_MARGIN - 1, name);
    double peak = NAN, shown;

    for (uint32_t cell = 0; cell < frame->cells; cell++)
        peak = fmax(peak, mean_at(frame, values, cell));
    if (isnan(peak))
        return;
    for (uint32_t cell = 0; cell < frame->cells; cell++)
        line =
            arena_printf(arena, "%s%s", line,
                         bar(frame->page, mean_at(frame, values, cell), peak));
    shown = frame->live ? mean_at(frame, values, frame->cells - 1) : peak;
    page_line(
        frame->page,
        arena_printf(arena, "%s %s%s", line, frame->live ? "" : "peak ",
                     isnan(shown) ? "unknown" : figure(arena, shown, series)));
}

void past_draw(struct page *page, struct extent room, const json_t *world)
{
    static const char *const names[] = {"progress", "read", "written",
                                        "network"};
    const json_t *recent = json_object_get(world, "recent");
    bool live = json_object_get(world, "now");
    struct frame frame = {page, live && recent ? recent : world, live, 0, 1, 0};
    uint32_t columns = MIN(field_count(frame.chart, "columns"), MOST_COLUMNS);
    uint32_t most = (uint32_t)MAX(room.columns - RANKMAP_MARGIN - FIGURE_WIDTH,
                                  LEAST_CELLS);
    double step =
        json_number_value(json_object_get(frame.chart, "step_seconds"));

    if (columns == 0)
        return;
    if (live)
        frame.first = columns - MIN(columns, most);
    else
        frame.per_cell = howmany(columns, most);
    frame.cells = howmany(columns - frame.first, frame.per_cell);
    page_line(page, "");
    page_line(page,
              page_paint(page, TONE_STRONG,
                         arena_printf(
                             page->arena, "%s %s", live ? "The last" : "All",
                             phrase_duration(page->arena,
                                             step * (columns - frame.first)))));
    add_states(&frame, room.rows);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_series(&frame, names[i]);
}
