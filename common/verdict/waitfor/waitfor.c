#include "common/verdict/waitfor/waitfor.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "common/verdict/describe.h"
#include "common/verdict/waitfor/words.h"

/* The parties of ranks without their other members. Only for wording, since
 * they are not the picture's own. */
static struct side narrow(const struct picture *picture,
                          const struct rankset *ranks)
{
    struct side side = picture_side_of(picture, ranks);

    for (size_t i = 0; i < side.party_count; i++) {
        struct party *party =
            arena_copy(picture->arena, side.parties[i], sizeof(*party));
        struct rankset common = {0};

        RANKS_FOREACH (&party->ranks, rank) {
            if (rankset_has(ranks, rank))
                rankset_add(&common, rank);
        }
        party->count = rankset_count(&common);
        party->ranks = rankset_move(&common, picture->arena);
        side.parties[i] = party;
    }
    return side;
}

static void start_over(struct finding *finding, const char *kind,
                       const struct answer *answer)
{
    json_decref(finding->members);
    *finding = (struct finding){.kind = kind};
    finding_set(finding, "waits", words_json(answer));
}

static void blame_ranks(const struct picture *picture, struct finding *finding,
                        const struct answer *answer)
{
    const char *ranks = describe_ranks(picture, &answer->ranks);

    finding->culprits = picture_side_of(picture, &answer->ranks);
    finding->culprits_proved = answer->proved;
    finding->culprits_guessed = !answer->proved;
    if (words_near_miss(answer))
        FINDING_NOTE(picture, finding, "%s", words_near_miss(answer));
    if (answer->proved && answer->shape == SHAPE_CHAIN)
        FINDING_NOTE(picture, finding,
                     "Proved by the probe: the waits end at %s.", ranks);
    else if (answer->proved)
        FINDING_NOTE(picture, finding, "Proved by the probe: %s %s.", ranks,
                     describe_verb(&answer->ranks, "waits for itself",
                                   "wait for each other"));
    else
        FINDING_NOTE(picture, finding, "Blaming %s is a guess: %s.", ranks,
                     answer->polled
                         ? "a rank that polls is free to do something else"
                         : "the probe shows whom ranks may be waiting for, but "
                           "not which of those waits matter");
}

static void blame_minority(const struct picture *picture,
                           struct finding *finding, const struct answer *answer)
{
    const char *fault = answer->proved ? "The mismatch is proved by the probe"
                                       : "The mismatch is likely";

    finding->culprits = picture_side_of(picture, &answer->suspects);
    finding->culprits_guessed = true;
    FINDING_NOTE(picture, finding, "%s, but %s.", fault,
                 finding->culprits.count > 0
                     ? "blaming the minority is a guess"
                     : "nothing shows which ranks are wrong");
}

/* For ranks that wait for each other, or for some that have finished. */
static void tell_knot(const struct picture *picture, struct finding *finding,
                      const struct answer *answer)
{
    /* mpi4py makes collectives of messages, which the stacks may have shown. */
    bool is_deadlock =
        answer->by_message && !text_equal(finding->kind, "collective_mismatch");

    start_over(finding, is_deadlock ? "deadlock" : "collective_mismatch",
               answer);
    finding->summary = words_summary(answer);
    finding->next_step = words_next_step(answer);
    if (answer->shape == SHAPE_CHAIN)
        finding->summary = arena_printf(
            picture->arena, "%s %s already in MPI_Finalize while %s",
            describe_ranks(picture, &answer->ranks),
            describe_verb(&answer->ranks, "is", "are"), finding->summary);
    if (answer->shape == SHAPE_CHAIN || answer->shape == SHAPE_CYCLE)
        blame_ranks(picture, finding, answer);
    else
        blame_minority(picture, finding, answer);
}

/* Ranks that nobody waits for are cleared only if all waits are known. */
static void tell_stuck(const struct picture *picture, struct finding *finding,
                       const struct answer *answer)
{
    bool same = rankset_equal(&answer->ranks, &finding->culprits.ranks);
    struct side ends;

    if (!same && !answer->complete)
        return;
    ends = narrow(picture, &answer->ranks);
    start_over(finding, "rank_stuck", answer);
    finding->summary =
        arena_printf(picture->arena, "%s while %s",
                     describe_side(picture, &ends), words_summary(answer));
    finding->next_step = finding_stuck_step(picture, &ends);
    if (answer->proved)
        blame_ranks(picture, finding, answer);
    else
        finding->culprits = picture_side_of(picture, &answer->ranks);
    if (ends.parties[0]->group->state != PB__STATE__STOPPED)
        finding_add_causes(picture, finding);
}

static void tell_stall(const struct picture *picture, struct finding *finding,
                       const struct answer *answer)
{
    const struct meeting *meeting = answer->gatherings[0].meeting;

    /* A lock inside MPI is the better lead. */
    if (text_equal(finding->kind, "collective_stall") &&
        !picture_side(picture, STATES_WAITING, NULL)
             .parties[0]
             ->group->locked) {
        finding->note_count = 0;
        finding->next_step = words_next_step(answer);
    }
    FINDING_NOTE(picture, finding,
                 "The probe shows all ranks in collective %u of %s, with the "
                 "same call and root.",
                 meeting->sequence,
                 words_communicator(answer, meeting->communicator));
    finding_set(finding, "waits", words_json(answer));
}

/* Adds to a verdict that stands. */
static void corroborate(struct finding *finding, const struct answer *answer)
{
    if (answer->shape == SHAPE_NONE)
        return;
    finding_set(finding, "waits", words_json(answer));
}

/* A link that has gone dead makes messages look as if they were never sent. */
static bool has_dead_link(const struct picture *picture)
{
    for (size_t i = 0; i < picture->node_count; i++) {
        const Pb__Network *network = picture->nodes[i].report->network;

        if (network && network->n_dead_links > 0)
            return true;
    }
    return false;
}

static struct answer strict_knot(const struct picture *picture, int64_t held_ms)
{
    struct premise premise = {.strict = true, .held_ms = (uint64_t)held_ms};
    struct answer answer = {0};
    struct web web;

    if (web_weave(&web, picture, premise) && !has_dead_link(picture))
        answer = answer_knot(&web);
    web_clear(&web);
    return answer;
}

/* Returns whether ranks wait for some that are outside MPI, or stopped. */
static bool refine_stuck(const struct picture *picture, struct finding *finding,
                         const struct web *web)
{
    struct answer answer = answer_chain(web, POSTURE_STOPPED);

    if (answer.shape == SHAPE_NONE) {
        /* What it holds up is not known, and it is stuck for sure. */
        if (picture->states & STATE_BIT(STOPPED))
            return true;
        answer = strict_knot(picture, 0);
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
        corroborate(finding, &answer);
    }
}

static void refine_lost(struct finding *finding, const struct web *web)
{
    struct answer answer = answer_chain(web, POSTURE_GONE);

    corroborate(finding, &answer);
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
         strict_knot(picture, 0).shape != SHAPE_NONE);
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
    struct answer answer = strict_knot(picture, held_ms);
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
