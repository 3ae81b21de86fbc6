/* Why a stuck rank is stuck, as far as its threads show. */
#include "common/verdict/describe.h"
#include "common/verdict/finding.h"

/* The culprits with so many threads that pass a test. */
struct tally {
    struct rankset one_or_more;
    struct rankset two_or_more;
};

static bool in_handler(const Pb__Group *group)
{
    for (size_t i = 0; i < group->n_frames; i++) {
        if (group->frames[i]->signal && !group->frames[i]->guessed)
            return true;
    }
    return false;
}

static bool on_own_lock(const Pb__Group *group)
{
    return group->locked && group->state == PB__STATE__SLEEPING;
}

/* Empties set, and returns those of its ranks that are in other. */
static struct rankset
intersect(struct rankset *set, const struct rankset *other, struct arena *arena)
{
    struct rankset outside = {0};

    rankset_add_set(&outside, set);
    rankset_remove_set(&outside, other);
    rankset_remove_set(set, &outside);
    rankset_clear(&outside);
    return rankset_move(set, arena);
}

/* A rank with several threads in the party is piled up twice. */
static void add_threads(struct rankpile *pile, const struct party *threads)
{
    struct rankset repeated = {0};

    if (threads->group->repeated_ranks)
        rankset_add_text(&repeated, threads->group->repeated_ranks);
    rankpile_add(pile, &threads->ranks);
    rankpile_add(pile, &repeated);
    rankset_clear(&repeated);
}

static struct tally count_threads(const struct picture *picture,
                                  const struct rankset *culprits,
                                  bool (*test)(const Pb__Group *group))
{
    struct rankpile pile = {0};
    struct rankset any = {0};
    struct rankset repeated = {0};

    for (size_t i = 0; i < picture->party_count; i++) {
        if (test(picture->parties[i].group))
            rankpile_add(&pile, &picture->parties[i].ranks);
    }
    for (size_t i = 0; i < picture->thread_count; i++) {
        if (test(picture->threads[i].group))
            add_threads(&pile, &picture->threads[i]);
    }
    rankset_add_pile(&any, &pile);
    rankset_add_repeats(&repeated, &pile);
    rankpile_clear(&pile);
    return (struct tally){intersect(&any, culprits, picture->arena),
                          intersect(&repeated, culprits, picture->arena)};
}

static void note_locks(const struct picture *picture, struct finding *finding)
{
    struct tally locks =
        count_threads(picture, &finding->culprits.ranks, on_own_lock);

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
}

void finding_add_causes(const struct picture *picture, struct finding *finding)
{
    struct rankset handling =
        count_threads(picture, &finding->culprits.ranks, in_handler)
            .one_or_more;

    if (handling.range_count > 0)
        FINDING_NOTE(
            picture, finding,
            "%s %s inside a signal handler: this is probably a crash in "
            "disguise.",
            describe_capital(picture, describe_ranks(picture, &handling)),
            describe_verb(&handling, "is", "are"));
    note_locks(picture, finding);
    if (handling.range_count > 0)
        finding->next_step = "look for a fault in the code that the signal "
                             "interrupted, just before the handler.";
}
