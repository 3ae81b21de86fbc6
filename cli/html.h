/* html.h - a report as one page that needs no other file and no network. */
#ifndef CLI_HTML_H
#define CLI_HTML_H

#include <jansson.h>

#include "common/base/arena.h"

/* The page, in arena: the dashboard's own code and styles, and the data.
 * activity is as in report.schema.json, or NULL. */
const char *html_page(struct arena *arena, const json_t *report,
                      const json_t *activity);

#endif
