/* table.h - text in aligned columns. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include <stdio.h>

#include "common/base/arena.h"

struct table_column {
    const char *title;
    enum {
        TABLE_LEFT,
        TABLE_RIGHT
    } align;
};

struct table;

/* The table lives in arena. columns must outlive it. */
struct table *table_create(struct arena *arena,
                           const struct table_column *columns, size_t count);

/* Copies one cell for each column, with control characters replaced. */
void table_add_row(struct table *table, const char *const *cells);

/* Shortens the last column to fit the width, unless that is 0. */
void table_print(const struct table *table, FILE *out, int width);

#endif
