/* Why a stuck rank is stuck, as far as its threads show. */
#include "common/stack/merge.h"
#include "common/verdict/describe.h"
#include "common/verdict/ending.h"
#include "common/verdict/finding.h"

/* The culprits with so many threads that pass a test. */
struct tally {
    struct rankset one_or_more;
    struct rankset two_or_more;
};

static bool on_own_lock(const Pb__Group *group)
{
    return group->locked && group->state == PB__STATE__SLEEPING;
}

/* Empties set, and returns those of its ranks that are in other. */
static struct rankset
intersect(struct rankset *set, const struct rankset *other, struct arena *arena)
{
    rankset_keep_set(set, other);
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

/* A fault that is being handled. */
struct fault {
    uint32_t signal;       /* 0 if none was found */
    const Pb__Frame *site; /* outside the system's libraries, if possible */
};

static void find_fault(const struct party *parties, size_t count,
                       const struct rankset *ranks, struct fault *fault)
{
    for (size_t i = 0; i < count && !fault->signal; i++) {
        const Pb__Group *group = parties[i].group;

        if (!rankset_overlaps(&parties[i].ranks, ranks))
            continue;
        for (size_t j = 0; j < group->n_frames; j++) {
            const Pb__Frame *frame = group->frames[j];

            if (frame->guessed)
                continue;
            if (frame->signal_number)
                *fault = (struct fault){frame->signal_number, NULL};
            else if (fault->signal && !fault->site &&
                     frame->layer != PB__LAYER__SYSTEM)
                fault->site = frame;
        }
    }
}

/* Returns the next step. */
static const char *note_handler(const struct picture *picture,
                                struct finding *finding,
                                const struct rankset *handling)
{
    const char *who =
        describe_capital(picture, describe_ranks(picture, handling));
    const char *is = describe_verb(handling, "is", "are");
    struct fault fault = {0};
    const char *signal;
    const char *site;

    find_fault(picture->parties, picture->party_count, handling, &fault);
    find_fault(picture->threads, picture->thread_count, handling, &fault);
    if (!fault.signal) {
        FINDING_NOTE(picture, finding,
                     "%s %s inside a signal handler: this is probably a crash "
                     "in disguise.",
                     who, is);
        return "look for a fault in the code that the signal interrupted, just "
               "before the handler.";
    }
    signal = ending_signal(fault.signal, picture->arena);
    site = fault.site ? ending_frame(fault.site, picture->arena)
                      : "a system library";
    finding->summary =
        arena_printf(picture->arena, "%s; this is a crash in disguise (%s)",
                     finding->summary, signal);
    FINDING_NOTE(picture, finding,
                 "%s took %s in %s, and %s stuck in the signal handler.", who,
                 signal, site, is);
    finding_set(finding, "signal", json_string(signal));
    return arena_printf(picture->arena, "fix the fault in %s.", site);
}

void finding_add_causes(const struct picture *picture, struct finding *finding)
{
    struct rankset handling =
        count_threads(picture, &finding->culprits.ranks, merge_in_handler)
            .one_or_more;
    const char *step = handling.range_count > 0
                           ? note_handler(picture, finding, &handling)
                           : NULL;

    note_locks(picture, finding);
    if (step)
        finding->next_step = step;
}
