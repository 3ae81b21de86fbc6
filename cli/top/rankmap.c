#include "cli/top/rankmap.h"

#include <sys/param.h>

#include "common/report/field.h"
#include "common/report/phrase.h"

#define LEGEND_NAME_WIDTH 11

static const enum tone tones[STATE_COUNT] = {
    [STATE_ADVANCING] = TONE_RELIEF,  [STATE_UNSEEN] = TONE_FAINT,
    [STATE_STILL] = TONE_FAINT,       [STATE_SUSPENDED] = TONE_FAINT,
    [STATE_COMPUTING] = TONE_WARNING, [STATE_SLEEPING] = TONE_WARNING,
    [STATE_IO] = TONE_WARNING,        [STATE_SILENT] = TONE_WARNING,
    [STATE_GONE] = TONE_ALARM,        [STATE_STOPPED] = TONE_ALARM,
};

struct census {
    struct rankset ranks[STATE_COUNT];
    uint64_t totals[STATE_COUNT];
};

const char *rankmap_cell(const struct page *page, enum state state)
{
    const char *glyph = page->style.unicode ? "■" : "=";

    if (state != STATE_ADVANCING)
        glyph = arena_printf(page->arena, "%c", state_letter(state));
    return page_paint(page, tones[state], glyph);
}

static struct census take_census(struct arena *arena, const json_t *now)
{
    struct census census = {0};

    for (size_t i = 0; i < json_array_size(now); i++) {
        const json_t *entry = json_array_get(now, i);
        const char *letter = field_raw(entry, "state");
        enum state state = letter ? state_of_letter(*letter) : STATE_UNSEEN;

        census.ranks[state] = field_ranks(arena, entry, "ranks");
        census.totals[state] = rankset_count(&census.ranks[state]);
    }
    return census;
}

/* Bit N of a cell is set if one of its ranks is in state N. */
static unsigned *fill_cells(struct arena *arena, const struct census *census,
                            uint64_t count, uint64_t per_cell)
{
    unsigned *cells = arena_alloc(arena, count, sizeof(*cells));

    for (enum state state = 0; state < STATE_COUNT; state++) {
        for (size_t i = 0; i < census->ranks[state].range_count; i++) {
            struct rank_range range = census->ranks[state].ranges[i];

            for (uint64_t cell = range.first / per_cell;
                 cell <= range.last / per_cell && cell < count; cell++)
                cells[cell] |= 1U << state;
        }
    }
    return cells;
}

static void add_legend(struct page *page, const struct census *census,
                       int columns)
{
    int room = columns - RANKMAP_MARGIN - LEGEND_NAME_WIDTH - 16;

    for (enum state state = STATE_COUNT; state-- > 0;) {
        if (census->totals[state] == 0)
            continue;
        page_line(page,
                  arena_printf(
                      page->arena, "%*s%s %-*s %s: %s", RANKMAP_MARGIN - 2, "",
                      rankmap_cell(page, state), LEGEND_NAME_WIDTH,
                      state_name(state),
                      phrase_count(page->arena, census->totals[state], "rank"),
                      phrase_rank_list(page->arena, &census->ranks[state],
                                       MAX(room, 12))));
    }
}

void rankmap_draw(struct page *page, struct extent room, const json_t *world)
{
    struct arena *arena = page->arena;
    const json_t *now = json_object_get(world, "now");
    struct census census = take_census(arena, now);
    uint64_t size = field_count(world, "size");
    uint64_t per_line = 1, per_cell = 1, count;
    const unsigned *cells;

    if (json_array_size(now) == 0 || size == 0)
        return;
    /* Powers of two, as the ranks of a node tend to be. */
    while ((int)(2 * per_line) <= room.columns - RANKMAP_MARGIN)
        per_line *= 2;
    while (per_cell * per_line * MAX(room.rows, 1) < size)
        per_cell *= 2;
    count = howmany(size, per_cell);
    cells = fill_cells(arena, &census, count, per_cell);
    page_line(page, "");
    page_line(page,
              arena_printf(arena, "%s%s",
                           page_paint(page, TONE_STRONG, "Ranks now"),
                           per_cell == 1 ? ""
                                         : arena_printf(arena, ", %u to a cell",
                                                        (unsigned)per_cell)));
    for (uint64_t first = 0; first < count; first += per_line) {
        const char *line = arena_printf(arena, "%*u ", RANKMAP_MARGIN - 1,
                                        (unsigned)(first * per_cell));

        for (uint64_t i = first; i < MIN(first + per_line, count); i++)
            line = arena_printf(
                arena, "%s%s", line,
                rankmap_cell(page, state_among(cells[i], census.totals)));
        page_line(page, line);
    }
    add_legend(page, &census, room.columns);
}
