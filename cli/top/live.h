/* live.h - the live view: which page is shown, and what keys do to it. */
#ifndef CLI_TOP_LIVE_H
#define CLI_TOP_LIVE_H

#include "cli/top/feed.h"
#include "common/report/render.h"

/* Runs on the open screen until the user quits. question is what feed has been
 * asked, and list_question what to ask for the page of jobs. */
void live_run(struct feed *feed, const json_t *question,
              const json_t *list_question, const struct render_style *style);

#endif
