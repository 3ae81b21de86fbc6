/* listing.h - all that an incident holds, with nothing cut or hidden. */
#ifndef COMMON_LISTING_H
#define COMMON_LISTING_H

#include "common/report/page.h"

/* Adds the context, and every frame of every group and thread. */
void listing_draw(struct page *page, const json_t *incident);

/* Adds every frame of each of a dump's "each_thread". */
void listing_draw_threads(struct page *page, const json_t *threads);

#endif
