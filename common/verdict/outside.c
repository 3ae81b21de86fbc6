/* The kinds in which some ranks do not wait in communication. */
#include "common/verdict/describe.h"
#include "common/verdict/finding.h"

static void set_summary(const struct picture *picture, struct finding *finding,
                        unsigned others)
{
    struct side rest = picture_rest(picture, others, &finding->culprits.ranks);

    finding->summary = describe_side(picture, &finding->culprits);
    if (rest.party_count > 0)
        finding->summary =
            arena_printf(picture->arena, "%s while %s", finding->summary,
                         describe_side(picture, &rest));
}

static bool is_working(const Pb__Group *group)
{
    return group->working;
}

static struct side stuck_side(const struct picture *picture)
{
    const struct side none = {0};
    unsigned live = picture->states & STATES_LIVE;
    struct side working;

    if (!(live & STATES_WAITING) &&
        live != (STATE_BIT(STOPPED) | STATE_BIT(SLEEPING)))
        return none;
    if (live & STATE_BIT(STOPPED))
        return picture_side(picture, STATE_BIT(STOPPED), NULL);
    if (live & STATES_OUTSIDE)
        return picture_side(picture, STATES_OUTSIDE, NULL);
    working = picture_side(picture, STATES_WAITING, is_working);
    return picture_rest(picture, STATES_WAITING, &working.ranks).count > 0
               ? working
               : none;
}

/* " (io.c:88)", or "" if the side has no single place. */
static const char *at_site(const struct picture *picture,
                           const struct side *side)
{
    const char *site = side->party_count == 1
                           ? describe_site(picture, side->parties[0]->group)
                           : NULL;

    return site ? arena_printf(picture->arena, " (%s)", site) : "";
}

const char *finding_stuck_step(const struct picture *picture,
                               const struct side *stuck)
{
    const char *ranks = describe_ranks(picture, &stuck->ranks);
    const char *is = describe_verb(&stuck->ranks, "is", "are");
    const char *site = at_site(picture, stuck);

    switch (stuck->parties[0]->group->state) {
    case PB__STATE__STOPPED:
        return arena_printf(picture->arena,
                            "find what stopped %s; SIGCONT lets %s go on.",
                            ranks, describe_verb(&stuck->ranks, "it", "them"));
    case PB__STATE__SLEEPING:
        return arena_printf(picture->arena, "find what %s %s waiting for%s.",
                            ranks, is, site);
    case PB__STATE__IO:
        return arena_printf(picture->arena,
                            "check the file that %s %s using%s, and its file "
                            "system.",
                            ranks, is, site);
    case PB__STATE__COMPUTING:
        return arena_printf(picture->arena,
                            "check whether the loop that %s %s running%s can "
                            "ever end.",
                            ranks, is, site);
    default:
        return arena_printf(picture->arena,
                            "check whether the work of %s, in another thread, "
                            "a child or the call itself, can ever end.",
                            ranks);
    }
}

bool rule_rank_stuck(const struct picture *picture, struct finding *finding)
{
    struct side stuck = stuck_side(picture);

    if (stuck.count == 0)
        return false;
    finding->culprits = stuck;
    set_summary(picture, finding,
                picture->states & STATES_WAITING ? STATES_WAITING
                                                 : STATE_BIT(SLEEPING));
    finding->next_step = finding_stuck_step(picture, &stuck);
    /* What a stopped rank was doing is not why it is stuck. */
    if (!(picture->states & STATE_BIT(STOPPED)))
        finding_add_causes(picture, finding);
    return true;
}

bool rule_job_idle(const struct picture *picture, struct finding *finding)
{
    struct side all;

    if ((picture->states & STATES_LIVE) != STATE_BIT(SLEEPING) ||
        picture_has(picture, STATES_LIVE, is_working))
        return false;
    all = picture_side(picture, STATES_LIVE, NULL);
    finding->summary = arena_printf(picture->arena, "%s, and none waits in MPI",
                                    describe_side(picture, &all));
    finding->next_step = arena_printf(
        picture->arena,
        "find what %s waiting for%s, such as a lock file, a licence or input.",
        describe_verb(&all.ranks, "it is", "they are"), at_site(picture, &all));
    return true;
}
