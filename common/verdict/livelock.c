#include "common/verdict/livelock.h"

#include <inttypes.h>

#include "common/report/phrase.h"
#include "common/verdict/finding.h"

static bool is_done(const struct evidence *evidence)
{
    for (size_t i = 0; i < evidence->node_count; i++) {
        const Pb__Steps *steps = evidence->nodes[i].report->steps;

        if (steps && steps->done)
            return true;
    }
    return false;
}

static void describe(const struct picture *picture, struct finding *finding,
                     const struct stuck_step *stuck)
{
    struct arena *arena = picture->arena;

    finding->summary = arena_printf(
        arena,
        "calls keep completing, but the application has been at step %" PRId64
        " for %s",
        stuck->step, phrase_duration(arena, (double)stuck->still_ms / 1000));
    if (stuck->longest_ms >= 1000)
        FINDING_NOTE(picture, finding, "The longest earlier step took %s.",
                     phrase_duration(arena, (double)stuck->longest_ms / 1000));
    FINDING_NOTE(picture, finding,
                 "Only suspected: a very long step looks the same. The stacks "
                 "show one moment of ranks that keep moving.");
    finding->next_step =
        "check whether the loop around these calls, such as a solver's or a "
        "retry, can ever end. If it is meant to be long, declare a phase; if "
        "the steps are over, call jobpulse_steps_done().";
}

json_t *livelock_diagnose(const struct evidence *evidence,
                          const struct stuck_step *stuck)
{
    struct finding finding = {.kind = "livelock"};
    const struct picture *picture;
    struct arena *arena;
    json_t *incident;

    if (is_done(evidence))
        return NULL;
    arena = arena_create();
    picture = picture_create(evidence, arena);
    describe(picture, &finding, stuck);
    finding_sign_by_program(picture, &finding, NULL);
    incident = finding_json(picture, &finding);
    json_decref(finding.members);
    arena_destroy(arena);
    return incident;
}
