/* Ranks that are blocked in file I/O. */
#include "common/base/text.h"
#include "common/verdict/describe.h"
#include "common/verdict/finding.h"
#include "common/verdict/storage_facts.h"

/* Weakest first. */
enum grounds {
    GROUNDS_NONE,
    GROUNDS_SLOW, /* nothing but its length speaks for a stall */
    GROUNDS_LOCK,
    GROUNDS_PROBE,
};

static bool is_in(const struct picture *picture, uint32_t rank, unsigned states)
{
    for (size_t i = 0; i < picture->party_count; i++) {
        if (rankset_has(&picture->parties[i].ranks, rank))
            return states & 1U << picture->parties[i].group->state;
    }
    return false;
}

static enum grounds grounds_of(const struct node_stall *found,
                               const struct rankset *in_io)
{
    const Pb__Report *report = found->report;
    uint64_t quiet_ms =
        report->has_data_ms && report->data_ms < report->still_ms
            ? report->data_ms
            : report->still_ms;

    if (found->stall->has_stalled_ms)
        return found->stall->storage == PB__STORAGE__BLOCKS ? GROUNDS_PROBE
                                                            : GROUNDS_LOCK;
    /* A loop that never ends may well be caught in one of its writes. */
    if (found->stall->blocked_ms < quiet_ms / 2 ||
        !rankset_overlaps(&found->ranks, in_io))
        return GROUNDS_NONE;
    return GROUNDS_SLOW;
}

/* Whether each holder waits in MPI, or for one of these locks itself, and no
 * other rank is in I/O that may yet end. */
static bool locks_are_final(const struct picture *picture,
                            const struct node_stalls *stalls,
                            const struct rankset *culprits)
{
    for (size_t i = 0; i < stalls->count; i++) {
        const Pb__Lock *lock = stalls->list[i].stall->lock;

        if (!lock || !lock->has_holder_rank ||
            !is_in(picture, lock->holder_rank,
                   STATE_BIT(WAITING) | STATE_BIT(IO)))
            return false;
    }
    return picture_rest(picture, STATE_BIT(POLLING), culprits).count == 0 &&
           picture_side(picture, STATE_BIT(IO), NULL).count <=
               rankset_count(culprits);
}

static const char *holder_text(const struct picture *picture,
                               const Pb__Lock *lock)
{
    if (lock->has_holder_rank)
        return arena_printf(picture->arena, "rank %u", lock->holder_rank);
    if (lock->has_holder_pid)
        return arena_printf(picture->arena, "process %u (%s)", lock->holder_pid,
                            lock->holder_name ? lock->holder_name : "?");
    return lock->holder_seen ? "another process"
                             : "a process that is not on this node";
}

/* " on /scratch/a and others (lustre at /scratch)", as far as known. */
static const char *place_text(const struct picture *picture,
                              const Pb__Stall *stall)
{
    const char *text = "";

    if (stall->file)
        text = arena_printf(picture->arena, " on %s%s", stall->file,
                            stall->file_count > 1 ? " and others" : "");
    if (stall->mount && stall->file_system)
        text = arena_printf(picture->arena, "%s (%s at %s)", text,
                            stall->file_system, stall->mount);
    return text;
}

static bool are_alike(const Pb__Stall *a, const Pb__Stall *b)
{
    return text_equal(a->call, b->call) && text_equal(a->mount, b->mount) &&
           a->storage == b->storage && !a->lock && !b->lock &&
           text_equal(a->child, b->child);
}

/* What first and its like on other nodes are blocked in. */
static const char *lead_text(const struct picture *picture,
                             const struct node_stalls *stalls,
                             const struct node_stall *first,
                             struct rankset *ranks)
{
    struct arena *arena = picture->arena;
    Pb__Stall stall = *first->stall;
    const char *who;

    rankset_add_set(ranks, &first->ranks);
    for (size_t i = 0; i < stalls->count; i++) {
        const struct node_stall *other = &stalls->list[i];

        if (!are_alike(&stall, other->stall))
            continue;
        rankset_add_set(ranks, &other->ranks);
        stall.file_count += !text_equal(stall.file, other->stall->file);
    }
    who = describe_ranks(picture, ranks);
    if (stall.child)
        who = arena_printf(arena, "process %s of %s is", stall.child, who);
    else
        who = arena_printf(arena, "%s %s", who,
                           describe_verb(ranks, "is", "are"));
    if (stall.lock && stall.storage != PB__STORAGE__BLOCKS)
        return arena_printf(arena, "%s blocked in %s by a lock that %s holds%s",
                            who, stall.call ? stall.call : "a call",
                            holder_text(picture, stall.lock),
                            place_text(picture, &stall));
    return arena_printf(arena, "%s blocked in %s%s", who,
                        stall.call ? stall.call : "a page fault",
                        place_text(picture, &stall));
}

static void set_summary(const struct picture *picture, struct finding *finding,
                        const struct node_stalls *stalls,
                        const struct node_stall *first)
{
    struct side rest =
        picture_rest(picture, STATES_WAITING, &finding->culprits.ranks);
    struct rankset named = {0};
    struct rankset others = {0};

    finding->summary = lead_text(picture, stalls, first, &named);
    rankset_add_set(&others, &finding->culprits.ranks);
    rankset_remove_set(&others, &named);
    if (rest.party_count > 0)
        finding->summary =
            arena_printf(picture->arena, "%s while %s", finding->summary,
                         describe_side(picture, &rest));
    if (others.range_count > 0)
        finding->summary =
            arena_printf(picture->arena, "%s; %s %s blocked in file I/O too",
                         finding->summary, describe_ranks(picture, &others),
                         describe_verb(&others, "is", "are"));
    rankset_clear(&named);
    rankset_clear(&others);
}

static const char *next_step(const struct picture *picture,
                             const struct node_stall *first,
                             enum grounds grounds)
{
    const Pb__Stall *stall = first->stall;
    const char *mount = stall->mount ? stall->mount : "its file system";

    if (grounds == GROUNDS_PROBE)
        return arena_printf(
            picture->arena,
            "check %s on %s: it is frozen, or its server or "
            "device is down. The job can go on once it answers.",
            mount, first->node);
    if (stall->lock)
        return arena_printf(picture->arena, "find why %s keeps the lock.",
                            holder_text(picture, stall->lock));
    return arena_printf(picture->arena,
                        "check the load on %s: the call may just be slow.",
                        mount);
}

bool rule_io_stall(const struct picture *picture, struct finding *finding)
{
    struct node_stalls stalls = storage_gather(picture);
    struct side in_io = picture_side(picture, STATE_BIT(IO), NULL);
    const struct node_stall *first = NULL;
    enum grounds best = GROUNDS_NONE;
    struct rankset culprits = {0};

    for (size_t i = 0; i < stalls.count; i++) {
        enum grounds grounds = grounds_of(&stalls.list[i], &in_io.ranks);

        if (grounds > best) {
            best = grounds;
            first = &stalls.list[i];
        }
    }
    if (!first)
        return false;
    for (size_t i = 0; i < stalls.count; i++) {
        const struct node_stall *found = &stalls.list[i];

        if (grounds_of(found, &in_io.ranks) >=
            (best == GROUNDS_SLOW ? GROUNDS_SLOW : GROUNDS_LOCK))
            rankset_add_set(&culprits, &found->ranks);
    }
    rankset_add_set(&culprits, &stalls.corroborated);
    finding->culprits = picture_side_of(picture, &culprits);
    finding->doubted =
        best == GROUNDS_SLOW ||
        (best == GROUNDS_LOCK && !locks_are_final(picture, &stalls, &culprits));
    rankset_clear(&culprits);
    set_summary(picture, finding, &stalls, first);
    finding->next_step = next_step(picture, first, best);
    storage_add_notes(picture, finding, first);
    finding_set(finding, "io", storage_json(&stalls, first));
    return true;
}
