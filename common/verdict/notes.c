/* What is worth saying about an incident of any kind. */
#include "common/base/text.h"
#include "common/report/phrase.h"
#include "common/verdict/describe.h"
#include "common/verdict/finding.h"
#include "common/verdict/paste.h"
#include "common/verdict/python.h"

#define DIRECTORY_WIDTH 48

static bool is_node_local(const char *file_system)
{
    static const char *const types[] = {
        "ext2",  "ext3",  "ext4", "xfs",     "btrfs",     "zfs",      "f2fs",
        "tmpfs", "ramfs", "jfs",  "overlay", "overlayfs", "bcachefs", "rootfs",
    };

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (text_equal(file_system, types[i]))
            return true;
    }
    return false;
}

static size_t count_nodes(const struct picture *picture,
                          const struct rankset *ranks)
{
    size_t count;

    picture_nodes(picture, ranks, &count);
    return count;
}

/* The split is between the culprits and the rest, or else between the largest
 * party and the rest. With one rank a node, any split would follow nodes. */
static void note_split(const struct picture *picture, struct finding *finding)
{
    struct side seen = picture_side(picture, ~STATE_BIT(UNSEEN), NULL);
    const struct rankset *some = finding->culprits.count > 0
                                     ? &finding->culprits.ranks
                                     : &seen.parties[0]->ranks;
    struct side rest = picture_rest(picture, ~STATE_BIT(UNSEEN), some);
    size_t all = count_nodes(picture, &seen.ranks);
    size_t theirs = count_nodes(picture, some);

    finding->split_follows_nodes =
        theirs > 0 && theirs < all && seen.count > all &&
        theirs + count_nodes(picture, &rest.ranks) == all;
    if (finding->split_follows_nodes)
        FINDING_NOTE(picture, finding,
                     "The split follows nodes: %s on %s, the others on %s.",
                     describe_ranks(picture, some),
                     describe_nodes(picture, some),
                     describe_nodes(picture, &rest.ranks));
}

static void note_unseen(const struct picture *picture, struct finding *finding)
{
    const struct rankset *unseen = &picture->unseen;

    if (unseen->range_count > 0)
        FINDING_NOTE(
            picture, finding,
            "Only suspected: %s could not be seen, and may still be at work.",
            describe_ranks(picture, unseen));
}

static bool is_at_work(const Pb__Group *group)
{
    return group->working || group->state == PB__STATE__COMPUTING;
}

/* NULL if another note says why. */
static const char *doubt(const struct picture *picture)
{
    if (picture_has(picture, STATES_LIVE, is_at_work))
        return "from outside, long work and an endless loop look alike";
    if (picture->states & STATE_BIT(SLEEPING))
        return "a rank that is blocked outside communication may yet wake up";
    if (picture->states & STATE_BIT(IO))
        return "the file I/O may only be slow, or a lock be released";
    if (picture->states & STATE_BIT(POLLING))
        return "a rank that polls may be doing work between its polls";
    if (picture->unseen.range_count > 0 || picture->rung == PB__RUNG__PROC)
        return NULL;
    if (picture->unsampled)
        return "without perf events, a call that works for long looks like one "
               "that hangs";
    return "it is not proved that every rank stayed in one call throughout";
}

static void note_certainty(const struct picture *picture,
                           struct finding *finding)
{
    const char *reason = finding->confirmed ? NULL : doubt(picture);

    if (reason)
        FINDING_NOTE(picture, finding, "%s: %s.",
                     picture->unseen.range_count ? "Also" : "Only suspected",
                     reason);
    if (picture->rung == PB__RUNG__PROC)
        FINDING_NOTE(picture, finding,
                     "Watched through /proc alone, without perf events: a loop "
                     "of quick calls can look like one call that hangs.");
}

static void note_directory(const struct picture *picture,
                           struct finding *finding, bool unshared)
{
    const Pb__Context *context = picture->context;
    const char *directory;

    if (!context->directory)
        return;
    directory = phrase_cut(picture->arena, context->directory, DIRECTORY_WIDTH);
    if (unshared)
        FINDING_NOTE(picture, finding,
                     "The working directory %s is on %s, which is not shared: "
                     "each node sees its own files.",
                     directory, context->file_system);
    else if (context->file_system)
        FINDING_NOTE(picture, finding, "Working directory: %s (%s).", directory,
                     context->file_system);
    else
        FINDING_NOTE(picture, finding, "Working directory: %s.", directory);
}

void finding_add_notes(const struct picture *picture, struct finding *finding)
{
    const char *python = python_note(picture);
    bool unshared =
        picture->spans_nodes && is_node_local(picture->context->file_system);

    if (picture->paste) {
        if (!finding->certain && picture->states & STATES_LIVE)
            note_split(picture, finding);
        paste_add_notes(picture, finding);
        return;
    }
    /* Without a live rank's stack there is nothing to remark on. */
    if (!(picture->states & STATES_LIVE) && finding->culprits.count == 0)
        return;
    note_split(picture, finding);
    if (unshared)
        note_directory(picture, finding, true);
    if (!finding->certain) {
        note_unseen(picture, finding);
        note_certainty(picture, finding);
    }
    if (python)
        FINDING_NOTE(picture, finding, "%s", python);
    if (!unshared)
        note_directory(picture, finding, false);
}
