/* timeline.h - a report's "timeline" for a person. */
#ifndef COMMON_TIMELINE_H
#define COMMON_TIMELINE_H

#include <jansson.h>

#include "common/report/page.h"

/* Draws the latest few events, or all in the full style. Accepts any JSON. */
void timeline_draw(struct page *page, const json_t *timeline);

#endif
