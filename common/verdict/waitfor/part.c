/* A deadlock among some of a world's ranks. */
#include <inttypes.h>

#include "common/verdict/describe.h"
#include "common/verdict/waitfor/tell.h"
#include "common/verdict/waitfor/waitfor.h"

static bool some_go_on(const struct records *records)
{
    for (uint32_t rank = 0; rank < records->size; rank++) {
        if (records->postures[rank] < POSTURE_FINALIZING)
            return true;
    }
    return false;
}

/* Where the other ranks happen to be is no part of the failure. */
static json_t *part_signature(const struct picture *picture,
                              const struct finding *finding,
                              const struct rankset *stuck)
{
    struct side side = picture_side_of(picture, stuck);
    struct picture part = *picture;

    part.party_count = side.party_count;
    part.parties =
        arena_alloc(picture->arena, side.party_count, sizeof(*part.parties));
    for (size_t i = 0; i < side.party_count; i++)
        part.parties[i] = *side.parties[i];
    return json_sprintf("%016" PRIx64, finding_signature(&part, finding));
}

json_t *waitfor_diagnose_part(const struct evidence *evidence, int64_t held_ms,
                              struct rankset *stuck)
{
    struct arena *arena = arena_create();
    const struct picture *picture = picture_create(evidence, arena);
    struct answer answer = answer_strict_knot(picture, held_ms);
    struct finding finding = {0};
    json_t *incident = NULL;

    if (answer.shape != SHAPE_NONE && some_go_on(answer.records)) {
        tell_knot(picture, &finding, &answer);
        finding.certain = finding.confirmed = true;
        FINDING_NOTE(picture, &finding,
                     "Other ranks still run, but none of them can release %s.",
                     describe_ranks(picture, &answer.stuck));
        finding_add_notes(picture, &finding);
        finding_set(&finding, "signature",
                    part_signature(picture, &finding, &answer.stuck));
        incident = finding_json(picture, &finding);
        json_decref(finding.members);
        rankset_add_set(stuck, &answer.stuck);
    }
    arena_destroy(arena);
    return incident;
}
