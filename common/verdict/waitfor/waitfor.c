#include "common/verdict/waitfor/waitfor.h"

#include "common/base/text.h"
#include "common/verdict/waitfor/tell.h"

/* Returns whether ranks wait for some that are outside MPI, or stopped. */
static bool refine_stuck(const struct picture *picture, struct finding *finding,
                         const struct web *web)
{
    struct answer answer = answer_chain(web, POSTURE_STOPPED);

    if (answer.shape == SHAPE_NONE) {
        /* What it holds up is not known, and it is stuck for sure. */
        if (picture->states & STATE_BIT(STOPPED))
            return true;
        answer = answer_strict_knot(picture, 0);
        if (answer.shape != SHAPE_NONE) {
            tell_knot(picture, finding, &answer);
            return true;
        }
        answer = answer_chain(web, POSTURE_ACTIVE);
    }
    if (answer.shape != SHAPE_NONE)
        tell_stuck(picture, finding, &answer);
    return answer.shape != SHAPE_NONE || !answer.complete;
}

static void refine_waiting(const struct picture *picture,
                           struct finding *finding, const struct web *web)
{
    struct answer answer = answer_knot(web);

    if (answer.shape == SHAPE_NONE && !text_equal(finding->kind, "rank_stuck"))
        answer = answer_stall(web);
    if (answer.shape == SHAPE_STALL) {
        tell_stall(picture, finding, &answer);
    } else if (answer.shape != SHAPE_NONE) {
        tell_knot(picture, finding, &answer);
    } else {
        answer = answer_chain(web, POSTURE_OPAQUE);
        tell_evidence(finding, &answer);
    }
}

static void refine_lost(struct finding *finding, const struct web *web)
{
    struct answer answer = answer_chain(web, POSTURE_GONE);

    tell_evidence(finding, &answer);
    finding->culprits_proved =
        answer.proved && rankset_equal(&answer.ranks, &finding->culprits.ranks);
}

static void refine(const struct picture *picture, struct finding *finding,
                   const struct web *web)
{
    if (text_equal(finding->kind, "rank_lost"))
        refine_lost(finding, web);
    else if (!text_equal(finding->kind, "rank_stuck") ||
             !refine_stuck(picture, finding, web))
        refine_waiting(picture, finding, web);
    finding->hopeless =
        picture->unsampled &&
        (answer_chain(web, POSTURE_STOPPED).shape != SHAPE_NONE ||
         answer_chain(web, POSTURE_GONE).shape != SHAPE_NONE ||
         answer_strict_knot(picture, 0).shape != SHAPE_NONE);
}

void waitfor_refine(const struct picture *picture, struct finding *finding,
                    bool confirmed)
{
    static const char *const refined[] = {
        "rank_lost",           "rank_stuck",       "deadlock",
        "collective_mismatch", "collective_stall", "job_idle"};
    bool applies = false;
    struct web web;

    for (size_t i = 0; i < COUNT_OF(refined); i++)
        applies |= text_equal(finding->kind, refined[i]);
    if (!applies)
        return;
    if (web_weave(&web, picture, (struct premise){.confirmed = confirmed}))
        refine(picture, finding, &web);
    web_clear(&web);
}
