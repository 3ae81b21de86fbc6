#include "common/report/lineup.h"

#include <string.h>

#include "common/base/text.h"
#include "common/report/field.h"
#include "common/report/status.h"

/* Scrubbed, and so without a tab. */
static const char *cell(struct arena *arena, const char *text)
{
    return text && *text ? text_scrub(arena_strdup(arena, text)) : FIELD_NONE;
}

char *lineup_row(struct arena *arena, const json_t *job, const json_t *status,
                 const char *nodes)
{
    uint32_t ranks = field_count(status, "ranks");

    if (!nodes)
        nodes = field_nodes(arena, job, "nodes", LINEUP_NODES_BYTES);
    return arena_printf(arena, "%s\t%s\t%s\t%s\t%s\t%s",
                        cell(arena, field_text(arena, job, "id")),
                        cell(arena, field_owner(arena, job)),
                        ranks ? arena_printf(arena, "%u", ranks) : FIELD_NONE,
                        field_age(arena, job),
                        cell(arena, status_text(arena, status)),
                        cell(arena, nodes));
}

void lineup_split(struct arena *arena, const char *row,
                  const char *cells[LINEUP_CELLS])
{
    char *rest = arena_strdup(arena, row);

    for (size_t i = 0; i < LINEUP_CELLS; i++)
        cells[i] = rest ? strsep(&rest, "\t") : "";
}
