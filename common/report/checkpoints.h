/* checkpoints.h - what a report says of checkpoints, for a person. */
#ifndef COMMON_REPORT_CHECKPOINTS_H
#define COMMON_REPORT_CHECKPOINTS_H

#include <jansson.h>

#include "common/report/page.h"

/* A clause such as "the disk is full", or NULL for an unknown obstacle. */
const char *checkpoints_obstacle_text(const char *obstacle);

/* The incident's line, and each partial file if the style is full. */
void checkpoints_draw_facts(struct page *page, const json_t *incident);

/* The job's line, and each checkpoint if the style is full. */
void checkpoints_draw_history(struct page *page, const json_t *history);

#endif
