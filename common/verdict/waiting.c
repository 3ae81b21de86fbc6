/* The kinds in which every live rank waits in communication. */
#include "common/base/text.h"
#include "common/stack/names.h"
#include "common/verdict/describe.h"
#include "common/verdict/finding.h"
#include "common/verdict/paste.h"

static bool waits_for_peer(const Pb__Group *group)
{
    enum call_class class =
        group->call ? names_call_class(group->call) : CALL_LOCAL;

    return group->state == PB__STATE__POLLING ||
           (class != CALL_COLLECTIVE && class != CALL_LOCAL);
}

static bool finalizes(const Pb__Group *group)
{
    return text_equal(group->call, "MPI_Finalize");
}

static bool sends(const Pb__Group *group)
{
    return text_equal(group->call, "MPI_Send") ||
           text_equal(group->call, "MPI_Ssend") ||
           text_equal(group->call, "MPI_Rsend");
}

static bool receives(const Pb__Group *group)
{
    return text_equal(group->call, "MPI_Recv") ||
           text_equal(group->call, "MPI_Probe") ||
           text_equal(group->call, "MPI_Mprobe");
}

static bool uses_file(const Pb__Group *group)
{
    return group->call && names_call_class(group->call) == CALL_FILE;
}

static struct side waiting(const struct picture *picture,
                           bool (*test)(const Pb__Group *group))
{
    return picture_side(picture, STATES_WAITING, test);
}

static bool is_interpreted(const Pb__Group *group)
{
    for (size_t i = 0; i < group->n_frames; i++) {
        if (names_interpreter(group->frames[i]->module))
            return true;
    }
    return false;
}

/* mpi4py builds its reductions of objects from these, and a broadcast. Its
 * comm.recv() shows as MPI_Mprobe instead. */
static bool may_reduce_objects(const Pb__Group *group)
{
    return (text_equal(group->call, "MPI_Send") ||
            text_equal(group->call, "MPI_Recv") ||
            text_equal(group->call, "MPI_Bcast")) &&
           is_interpreted(group);
}

/* Whether a minority has finished, and left the rest spread over the stages of
 * such a reduction. */
static bool left_a_reduction(const struct picture *picture)
{
    uint32_t done = waiting(picture, finalizes).count;
    uint32_t left = waiting(picture, may_reduce_objects).count;
    uint32_t peers = waiting(picture, waits_for_peer).count;

    return done > 0 && done < left && peers > 0 && peers < left &&
           done + left == picture->size;
}

/* Sets the largest party against the rest, with the smaller side first. */
static const char *contrast(const struct picture *picture,
                            const struct side *all)
{
    struct side rest =
        picture_rest(picture, STATES_WAITING, &all->parties[0]->ranks);
    struct side largest = {all->parties, 1, all->parties[0]->ranks,
                           all->parties[0]->count};
    bool tied;

    if (rest.party_count == 0)
        return describe_side(picture, all);
    tied = rest.parties[0]->count == largest.count;
    if (tied && rest.party_count > 2)
        return describe_side(picture, all);
    return arena_printf(picture->arena, "%s while %s",
                        describe_side(picture, tied ? &largest : &rest),
                        describe_side(picture, tied ? &rest : &largest));
}

static const char *deadlock_step(const struct picture *picture,
                                 const struct side *all,
                                 const struct side *peers)
{
    struct side done = waiting(picture, finalizes);
    const char *ranks = describe_ranks(picture, &peers->ranks);

    if (done.count > 0)
        return arena_printf(
            picture->arena,
            "%s %s already in MPI_Finalize and will never send or receive "
            "again: find which message %s still %s.",
            describe_ranks(picture, &done.ranks),
            describe_verb(&done.ranks, "is", "are"), ranks,
            describe_verb(&peers->ranks, "expects", "expect"));
    if (waiting(picture, uses_file).count == peers->count)
        return arena_printf(picture->arena,
                            "check the file that %s %s, and its file system.",
                            ranks, describe_verb(&peers->ranks, "uses", "use"));
    if (waiting(picture, sends).count == all->count)
        return "each rank sends before it receives, which works only while "
               "MPI can buffer the message. Use MPI_Sendrecv, or post "
               "MPI_Irecv first.";
    if (waiting(picture, receives).count == all->count)
        return "each rank waits to receive and none sends. Check the order of "
               "the calls, and their sources, tags and communicators.";
    if (peers->count < all->count)
        return arena_printf(
            picture->arena,
            "ranks in a collective cannot send or receive: find why %s still "
            "%s for a message when the others have moved on.",
            ranks, describe_verb(&peers->ranks, "waits", "wait"));
    return "find the message that each rank waits for, and check that it is "
           "sent, with the same tag and communicator.";
}

bool rule_deadlock(const struct picture *picture, struct finding *finding)
{
    struct side peers = waiting(picture, waits_for_peer);
    struct side all;

    if (peers.count == 0 || left_a_reduction(picture))
        return false;
    all = waiting(picture, NULL);
    finding->summary = contrast(picture, &all);
    finding->next_step = deadlock_step(picture, &all, &peers);
    FINDING_NOTE(picture, finding,
                 "No single culprit: stacks show where ranks wait, but not for "
                 "whom.");
    return true;
}

static const char *mismatch_step(const struct picture *picture,
                                 const struct side *odd)
{
    struct side done = waiting(picture, finalizes);
    const char *site;

    if (done.count > 0 && done.count < waiting(picture, NULL).count &&
        (odd->count == 0 || rankset_overlaps(&done.ranks, &odd->ranks)))
        return arena_printf(
            picture->arena,
            "find why %s reached MPI_Finalize early: an error, an exception "
            "or a loop that ran fewer times.",
            describe_ranks(picture, &done.ranks));
    if (odd->party_count != 1)
        return "find the condition that sends ranks down different branches "
               "where their stacks part.";
    site = describe_site(picture, odd->parties[0]->group);
    return arena_printf(picture->arena,
                        "find why %s %s %s and the others do not.",
                        describe_ranks(picture, &odd->ranks),
                        describe_verb(&odd->ranks, "reaches", "reach"),
                        site ? site : describe_call(odd->parties[0]->group));
}

bool rule_collective_mismatch(const struct picture *picture,
                              struct finding *finding)
{
    struct side all = waiting(picture, NULL);

    if (all.party_count < 2)
        return false;
    if (left_a_reduction(picture)) {
        finding->culprits = waiting(picture, finalizes);
        finding->culprits_guessed = true;
        FINDING_NOTE(picture, finding,
                     "The other ranks seem to be in one reduction of Python "
                     "objects, which mpi4py makes of these calls.");
    } else if (all.parties[0]->count == all.parties[1]->count) {
        FINDING_NOTE(picture, finding,
                     "No single culprit: the largest groups are equal in "
                     "size.");
    } else if (picture->unseen.range_count > 0 ||
               (picture->paste && picture->paste->uncounted)) {
        FINDING_NOTE(picture, finding,
                     "No culprit is named: with ranks unseen, the minority is "
                     "not known.");
    } else {
        finding->culprits =
            picture_rest(picture, STATES_WAITING, &all.parties[0]->ranks);
        finding->culprits_guessed = true;
        FINDING_NOTE(picture, finding,
                     "Blaming the minority is a guess: the larger group may be "
                     "the one that is wrong.");
    }
    finding->summary = contrast(picture, &all);
    finding->next_step = mismatch_step(picture, &finding->culprits);
    return true;
}

static void note_lock(const struct picture *picture, struct finding *finding,
                      const Pb__Group *group)
{
    const char *inside = group->transport ? group->transport : "MPI";
    struct rankset ranks = {0};

    rankset_add_text(&ranks,
                     group->locked_ranks ? group->locked_ranks : group->ranks);
    FINDING_NOTE(picture, finding, "%s %s on a lock inside %s.",
                 describe_capital(picture, describe_ranks(picture, &ranks)),
                 describe_verb(&ranks, "waits", "wait"), inside);
    finding->next_step = arena_printf(
        picture->arena,
        "suspect %s, or threads that call MPI without MPI_THREAD_MULTIPLE. "
        "Try another transport or MPI version.",
        group->transport ? group->transport : "the MPI library");
    rankset_clear(&ranks);
}

bool rule_collective_stall(const struct picture *picture,
                           struct finding *finding)
{
    struct side all = waiting(picture, NULL);
    const Pb__Group *group;

    if (all.party_count == 0)
        return false;
    group = all.parties[0]->group;
    finding->summary = describe_side(picture, &all);
    if (group->transport)
        finding->summary =
            arena_printf(picture->arena, "%s, inside the transport %s",
                         finding->summary, group->transport);
    finding->next_step = "check that all ranks pass the same communicator, "
                         "root and counts. If they do, try another transport.";
    if (group->locked)
        note_lock(picture, finding, group);
    else
        FINDING_NOTE(picture, finding,
                     "The same call on different communicators would look like "
                     "this too.");
    return true;
}
