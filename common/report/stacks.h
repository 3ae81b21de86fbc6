/* stacks.h - the stacks of an incident, in as much room as there is. */
#ifndef COMMON_STACKS_H
#define COMMON_STACKS_H

#include "common/report/page.h"

/* Adds the tree of groups, and the culprits' other threads if they tell
 * something. To stay within max_lines it folds the least telling groups into a
 * line that names more, the command that shows them. */
void stacks_draw(struct page *page, const json_t *incident, size_t max_lines,
                 const char *more);

#endif
