#include "common/report/steps.h"

#include "common/report/field.h"
#include "common/report/phrase.h"

enum {
    STATUS_NAME_WIDTH = 24,
    NOTE_NAME_WIDTH = 64
};

static const char *step_of(struct arena *arena, const json_t *object)
{
    const json_t *step = json_object_get(object, "step");

    return json_is_integer(step)
               ? arena_printf(arena, "step %" JSON_INTEGER_FORMAT,
                              json_integer_value(step))
               : NULL;
}

static const char *duration_of(struct arena *arena, const json_t *phase,
                               const char *key)
{
    return phrase_duration(arena, field_count(phase, key));
}

/* `phase "output" for 3 min`. */
static const char *phase_of(struct arena *arena, const json_t *phase, int width)
{
    const char *name = field_text(arena, phase, "name");

    return arena_printf(arena, "phase \"%s\" for %s",
                        name ? phrase_cut(arena, name, width) : "",
                        duration_of(arena, phase, "seconds"));
}

/* The overrun between before and after, or "". */
static const char *overrun_of(struct arena *arena, const json_t *phase,
                              const char *before, const char *after)
{
    if (field_count(phase, "overrun_seconds") == 0)
        return "";
    return arena_printf(arena, "%s%s%s", before,
                        duration_of(arena, phase, "overrun_seconds"), after);
}

const char *steps_suffix(struct arena *arena, const json_t *status)
{
    const json_t *phase = json_object_get(status, "phase");
    const char *step = step_of(arena, status);
    const char *text = step ? arena_printf(arena, ", %s", step) : "";

    if (!json_is_object(phase))
        return text;
    return arena_printf(arena, "%s, %s%s", text,
                        phase_of(arena, phase, STATUS_NAME_WIDTH),
                        overrun_of(arena, phase, " (", " over)"));
}

const char *steps_note(struct arena *arena, const json_t *incident)
{
    const json_t *phase = json_object_get(incident, "phase");
    struct rankset ranks = field_ranks(arena, phase, "ranks");
    const char *step = step_of(arena, incident);
    const char *text = NULL;

    if (step && !field_is(incident, "kind", "livelock"))
        text = arena_printf(arena, "The application had reached %s.", step);
    if (!json_is_object(phase))
        return text;
    return arena_printf(
        arena, "%s%s had been in %s on %s%s.", text ? text : "",
        text ? " It" : "The application",
        phase_of(arena, phase, NOTE_NAME_WIDTH), phrase_ranks(arena, &ranks),
        overrun_of(arena, phase, ", ", " longer than declared"));
}
