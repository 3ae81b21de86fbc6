/* past.h - a world's states and rates by time, the latest on the right. */
#ifndef CLI_TOP_PAST_H
#define CLI_TOP_PAST_H

#include "cli/top/rankmap.h"

/* world is an element of an activity's "worlds": its last minutes if it is
 * live, else all of it. The rows of ranks fit room; a title and a line for each
 * rate are added. */
void past_draw(struct page *page, struct extent room, const json_t *world);

#endif
