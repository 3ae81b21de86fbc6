#include "common/report/lineup.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/report/phrase.h"
#include "common/report/status.h"

#define NODES_BYTES 40

/* Scrubbed, and so without a tab. */
static const char *cell(struct arena *arena, const char *text)
{
    return text && *text ? text_scrub(arena_strdup(arena, text)) : FIELD_NONE;
}

struct lineup_job lineup_read(struct arena *arena, const json_t *job)
{
    struct arena *scratch = arena_create();
    struct lineup_job read = {
        cell(arena, field_raw(job, "id")),
        cell(arena, field_owner(scratch, job)),
        cell(arena, field_nodes(scratch, job, "nodes", NODES_BYTES)),
        clock_parse(field_raw(job, "started")),
    };

    arena_destroy(scratch);
    return read;
}

char *lineup_row(struct arena *arena, struct lineup_job job,
                 const json_t *status)
{
    uint32_t ranks = field_count(status, "ranks");
    int64_t age_ms = clock_wall_ms() - job.started_ms;

    return arena_printf(arena, "%s\t%s\t%s\t%s\t%s\t%s", job.id, job.owner,
                        ranks ? arena_printf(arena, "%u", ranks) : FIELD_NONE,
                        job.started_ms < 0 || age_ms < 0
                            ? FIELD_NONE
                            : phrase_duration(arena, (double)age_ms / 1000),
                        cell(arena, status_text(arena, status)), job.nodes);
}

void lineup_split(struct arena *arena, const char *row,
                  const char *cells[LINEUP_CELLS])
{
    char *rest = arena_strdup(arena, row);

    for (size_t i = 0; i < LINEUP_CELLS; i++)
        cells[i] = rest ? strsep(&rest, "\t") : "";
}
