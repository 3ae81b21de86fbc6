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

bool rule_rank_lost(const struct picture *picture, struct finding *finding)
{
    if (!(picture->states & STATE_BIT(GONE)) ||
        !(picture->states & STATES_WAITING))
        return false;
    finding->culprits = picture_side(picture, STATE_BIT(GONE), NULL);
    set_summary(picture, finding, STATES_WAITING);
    finding->next_step = arena_printf(
        picture->arena,
        "look in the job's output for why %s ended: an error, an exit without "
        "MPI_Finalize, or a kill for lack of memory.",
        describe_ranks(picture, &finding->culprits.ranks));
    return true;
}

static bool is_working(const Pb__Group *group)
{
    return group->working;
}

static bool in_handler(const Pb__Group *group)
{
    for (size_t i = 0; i < group->n_frames; i++) {
        if (group->frames[i]->signal && !group->frames[i]->guessed)
            return true;
    }
    return false;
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

static void intersect(struct rankset *set, const struct rankset *other)
{
    struct rankset outside = {0};

    rankset_add_set(&outside, set);
    rankset_remove_set(&outside, other);
    rankset_remove_set(set, &outside);
    rankset_clear(&outside);
}

/* How many of a stuck rank's threads are blocked on the application's locks. */
struct locks {
    struct rankset one_or_more;
    struct rankset two_or_more;
};

static void count_locks(struct locks *locks, const struct party *parties,
                        size_t count, const struct rankset *stuck)
{
    for (size_t i = 0; i < count; i++) {
        struct rankset ranks = {0};
        struct rankset again = {0};

        if (!parties[i].group->locked ||
            parties[i].group->state != PB__STATE__SLEEPING)
            continue;
        rankset_add_set(&ranks, &parties[i].ranks);
        intersect(&ranks, stuck);
        rankset_add_set(&again, &ranks);
        intersect(&again, &locks->one_or_more);
        rankset_add_set(&locks->two_or_more, &again);
        rankset_clear(&again);
        rankset_add_set(&locks->one_or_more, &ranks);
        rankset_clear(&ranks);
    }
}

static void note_locks(const struct picture *picture, struct finding *finding)
{
    struct locks locks = {0};

    count_locks(&locks, picture->parties, picture->party_count,
                &finding->culprits.ranks);
    count_locks(&locks, picture->threads, picture->thread_count,
                &finding->culprits.ranks);
    if (locks.two_or_more.range_count > 0) {
        FINDING_NOTE(picture, finding,
                     "Two or more threads of %s are blocked on locks: it looks "
                     "like a lock-order deadlock.",
                     describe_ranks(picture, &locks.two_or_more));
        finding->next_step = "check that these threads take their locks in "
                             "the same order.";
    } else if (locks.one_or_more.range_count > 0) {
        const char *ranks = describe_ranks(picture, &locks.one_or_more);

        FINDING_NOTE(picture, finding, "A thread of %s is blocked on a lock.",
                     ranks);
        finding->next_step = arena_printf(
            picture->arena, "find which thread of %s holds that lock.", ranks);
    }
    rankset_clear(&locks.one_or_more);
    rankset_clear(&locks.two_or_more);
}

static void note_handlers(const struct picture *picture,
                          struct finding *finding)
{
    struct rankpile pile = {0};
    struct rankset ranks = {0};

    for (size_t i = 0; i < picture->party_count; i++) {
        if (in_handler(picture->parties[i].group))
            rankpile_add(&pile, &picture->parties[i].ranks);
    }
    for (size_t i = 0; i < picture->thread_count; i++) {
        if (in_handler(picture->threads[i].group))
            rankpile_add(&pile, &picture->threads[i].ranks);
    }
    rankset_add_pile(&ranks, &pile);
    intersect(&ranks, &finding->culprits.ranks);
    if (ranks.range_count > 0) {
        FINDING_NOTE(
            picture, finding,
            "%s %s inside a signal handler: this is probably a crash in "
            "disguise.",
            describe_capital(picture, describe_ranks(picture, &ranks)),
            describe_verb(&ranks, "is", "are"));
        finding->next_step = "look for a fault in the function that the "
                             "signal interrupted, just before the handler.";
    }
    rankpile_clear(&pile);
    rankset_clear(&ranks);
}

/* " at io.c:88", or "" if the side has no single place. */
static const char *at_site(const struct picture *picture,
                           const struct side *side)
{
    const char *site = side->party_count == 1
                           ? describe_site(picture, side->parties[0]->group)
                           : NULL;

    return site ? arena_printf(picture->arena, " at %s", site) : "";
}

static const char *stuck_step(const struct picture *picture,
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
    finding->next_step = stuck_step(picture, &stuck);
    /* What a stopped rank was doing is not why it is stuck. */
    if (!(picture->states & STATE_BIT(STOPPED))) {
        note_locks(picture, finding);
        note_handlers(picture, finding);
    }
    return true;
}

bool rule_job_idle(const struct picture *picture, struct finding *finding)
{
    struct side all;

    if ((picture->states & STATES_LIVE) != STATE_BIT(SLEEPING) ||
        picture_side(picture, STATES_LIVE, is_working).count > 0)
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
