/* detail.h - the page of one job: how it stands, its ranks now and lately, and
 * its incident. */
#ifndef CLI_TOP_DETAIL_H
#define CLI_TOP_DETAIL_H

#include "cli/top/rankmap.h"

/* answer is as feed_ask() gives it. The pictures are sized so as to leave room
 * for the conclusion, but the page may be longer than the screen. It shows the
 * world that matters most, or the one that is turns after that. */
void detail_draw(struct page *page, struct extent screen, const json_t *answer,
                 size_t turns);

#endif
