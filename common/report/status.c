#include "common/report/status.h"

#include <string.h>

#include "common/report/field.h"
#include "common/report/phrase.h"
#include "common/report/steps.h"

const char *status_text(struct arena *arena, const json_t *status)
{
    const char *state = field_text(arena, status, "state");
    const char *kind = field_text(arena, status, "kind");
    uint32_t seconds = field_count(status, "seconds");
    char *text = arena_strdup(arena, state ? state : "unknown");

    if (field_is(status, "state", "suspected"))
        text = arena_strdup(arena, "may be hung");
    if (seconds > 0)
        text = arena_printf(arena, "%s for %s", text,
                            phrase_duration(arena, seconds));
    if (kind && !field_is(status, "state", "crashed"))
        text = arena_printf(arena, "%s: %s", text, kind);
    for (char *gap = text; (gap = strchr(gap, '_'));)
        *gap = ' ';
    return arena_printf(arena, "%s%s", text, steps_suffix(arena, status));
}
