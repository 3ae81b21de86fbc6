/* headline.h - an incident's conclusion, and its end, in a line or two. */
#ifndef COMMON_HEADLINE_H
#define COMMON_HEADLINE_H

#include <jansson.h>

#include "common/report/page.h"

void headline_draw(struct page *page, const json_t *job,
                   const json_t *incident);

void headline_draw_resolution(struct page *page, const json_t *job,
                              const json_t *incident);

#endif
