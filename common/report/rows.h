/* rows.h - lays out the rows of a stack tree in aligned columns. */
#ifndef COMMON_ROWS_H
#define COMMON_ROWS_H

#include "common/report/page.h"

/* A chain of calls without a fork. It takes one line, or two if it is long. */
struct row {
    const char *lead;   /* the tree's lines before it */
    const char *follow; /* and before its second line */
    const char **pieces;
    size_t piece_count; /* at least 1 */
    const char *count;  /* any of these three may be "" */
    const char *ranks;
    const char *nodes;
    const char *mark; /* NULL unless it has culprits */
};

/* Adds rows to page. Returns whether it shows their nodes, which are the first
 * thing to go when room is short. */
bool rows_draw(struct page *page, const struct row *rows, size_t count);

#endif
