#include "common/verdict/waitfor/tell.h"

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

        rankset_add_set(&common, &party->ranks);
        rankset_keep_set(&common, ranks);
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

void tell_knot(const struct picture *picture, struct finding *finding,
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

void tell_stuck(const struct picture *picture, struct finding *finding,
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

void tell_stall(const struct picture *picture, struct finding *finding,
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

void tell_evidence(struct finding *finding, const struct answer *answer)
{
    if (answer->shape == SHAPE_NONE)
        return;
    finding_set(finding, "waits", words_json(answer));
}
