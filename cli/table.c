#include "cli/table.h"

#include <sys/param.h>

#include "common/base/text.h"
#include "common/report/phrase.h"

#define GAP 2
#define MIN_LAST_WIDTH 20

struct table {
    struct arena *arena;
    const struct table_column *columns;
    size_t column_count;
    int *widths;
    char **cells; /* row after row, the titles first */
    size_t cell_count;
};

static void add_cell(struct table *table, size_t column, const char *text)
{
    char *cell = text_scrub(arena_strdup(table->arena, text));

    table->widths[column] = MAX(table->widths[column], phrase_width(cell));
    ARENA_APPEND(table->arena, table->cells, table->cell_count, cell);
}

struct table *table_create(struct arena *arena,
                           const struct table_column *columns, size_t count)
{
    struct table *table = arena_alloc(arena, 1, sizeof(*table));

    table->arena = arena;
    table->columns = columns;
    table->column_count = count;
    table->widths = arena_alloc(arena, count, sizeof(*table->widths));
    for (size_t i = 0; i < count; i++)
        add_cell(table, i, columns[i].title);
    return table;
}

void table_add_row(struct table *table, const char *const *cells)
{
    for (size_t i = 0; i < table->column_count; i++)
        add_cell(table, i, cells[i]);
}

static void print_row(const struct table *table, char *const *cells, FILE *out,
                      int width)
{
    size_t last = table->column_count - 1;
    const char *text = cells[last];
    int used = 0;

    for (size_t i = 0; i < last; i++) {
        int spare = table->widths[i] - phrase_width(cells[i]);
        int before = table->columns[i].align == TABLE_RIGHT ? spare : 0;

        fprintf(out, "%*s%s%*s", before, "", cells[i], spare - before + GAP,
                "");
        used += table->widths[i] + GAP;
    }
    if (width > 0)
        text =
            phrase_cut(table->arena, text, MAX(width - used, MIN_LAST_WIDTH));
    fprintf(out, "%s\n", text);
}

void table_print(const struct table *table, FILE *out, int width)
{
    for (size_t i = 0; i < table->cell_count; i += table->column_count)
        print_row(table, &table->cells[i], out, width);
}
