/* rankmap.h - a world's ranks as they are now, a cell for one or for many. */
#ifndef CLI_TOP_RANKMAP_H
#define CLI_TOP_RANKMAP_H

#include "common/activity/state.h"
#include "common/report/page.h"

/* The columns that labels take, here and in the history beneath. */
#define RANKMAP_MARGIN 10

struct extent {
    int columns;
    int rows;
};

/* world is an element of an activity's "worlds". The cells fit room; a title
 * and a legend are added. Does nothing unless the world is live. */
void rankmap_draw(struct page *page, struct extent room, const json_t *world);

/* The cell for a state. */
const char *rankmap_cell(const struct page *page, enum state state);

#endif
