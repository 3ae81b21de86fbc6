#include "common/verdict/describe.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"
#include "common/hostlist.h"
#include "common/report/phrase.h"
#include "common/stack/merge.h"
#include "common/stack/names.h"
#include "common/verdict/parting.h"
#include "common/verdict/paste.h"

enum {
    NODES_BYTES = 24,
    FILE_WIDTH = 32,
};

const char *describe_verb(const struct rankset *ranks, const char *one,
                          const char *many)
{
    return rankset_count(ranks) == 1 ? one : many;
}

const char *describe_capital(const struct picture *picture, const char *text)
{
    char *copy = arena_strdup(picture->arena, text);

    copy[0] = (char)toupper((unsigned char)copy[0]);
    return copy;
}

const char *describe_ranks(const struct picture *picture,
                           const struct rankset *ranks)
{
    uint32_t count = rankset_count(ranks);
    uint32_t unseen = rankset_count(&picture->unseen);
    const char *all;

    if (picture->paste)
        return paste_describe(picture, ranks);
    if (count < 2 || count + unseen != picture->size ||
        rankset_overlaps(ranks, &picture->unseen))
        return phrase_ranks(picture->arena, ranks);
    all = count == 2 ? "both" : arena_printf(picture->arena, "all %u", count);
    return arena_printf(picture->arena, "%s ranks%s", all,
                        unseen ? " that were seen" : "");
}

const char *describe_nodes(const struct picture *picture,
                           const struct rankset *ranks)
{
    size_t count;
    const char **names = picture_nodes(picture, ranks, &count);

    return hostlist_text(names, count, NODES_BYTES, picture->arena);
}

/* Stops at start-up code, beyond which lies a stripped program's _start. */
static const Pb__Frame *innermost(const Pb__Group *group)
{
    for (size_t i = 0; i < group->n_frames; i++) {
        const Pb__Frame *frame = group->frames[i];

        if (merge_frame_counts(frame))
            return frame;
        if (frame->layer == PB__LAYER__SYSTEM && !frame->guessed &&
            !frame->python &&
            names_function_role(frame->function) == FUNCTION_STARTS)
            break;
    }
    return NULL;
}

static const char *address_of(const struct picture *picture,
                              const Pb__Frame *frame)
{
    if (frame->offset & PASTE_NO_OFFSET)
        return arena_printf(picture->arena, "address 0x...%03" PRIx64,
                            frame->offset & ~PASTE_NO_OFFSET);
    return arena_printf(picture->arena, "%s+0x%" PRIx64,
                        frame->module ? frame->module : "?", frame->offset);
}

/* NULL gives NULL. */
static const char *function_of(const struct picture *picture,
                               const Pb__Frame *frame)
{
    if (!frame)
        return NULL;
    if (names_interpreter(frame->module))
        return arena_printf(picture->arena, "%s code",
                            names_interpreter(frame->module));
    return frame->function ? phrase_function(picture->arena, frame->function)
                           : address_of(picture, frame);
}

/* NULL without debug information. */
static const char *line_of(const struct picture *picture,
                           const Pb__Frame *frame)
{
    if (!frame || !frame->file || !frame->line ||
        names_interpreter(frame->module))
        return NULL;
    return arena_printf(
        picture->arena, "%s:%u",
        phrase_cut(picture->arena, text_basename(frame->file), FILE_WIDTH),
        frame->line);
}

/* If another party does the same in the same function, the place where this
 * one's stack leaves that one's. Else NULL. */
static const char *site_apart(const struct picture *picture,
                              const Pb__Group *group)
{
    const Pb__Frame *frame = innermost(group);

    for (size_t i = 0; frame && i < picture->party_count; i++) {
        const Pb__Group *twin = picture->parties[i].group;
        const Pb__Frame *theirs = innermost(twin);
        const Pb__Frame *fork;
        size_t depth;

        if (twin == group || !theirs || twin->state != group->state ||
            !text_equal(twin->call, group->call) ||
            !text_equal(theirs->function, frame->function))
            continue;
        depth = parting_depth(group, twin);
        fork = parting_frame_at(group, depth ? depth : 1);
        return line_of(picture, fork) ? line_of(picture, fork)
                                      : address_of(picture, fork);
    }
    return NULL;
}

const char *describe_site(const struct picture *picture, const Pb__Group *group)
{
    const char *site = site_apart(picture, group);

    if (!site)
        site = line_of(picture, innermost(group));
    return site ? site : function_of(picture, innermost(group));
}

const char *describe_call(const Pb__Group *group)
{
    return group->call ? group->call : "an unnamed MPI call";
}

static const char *action_of(const Pb__Group *group,
                             const struct rankset *ranks)
{
    static const char *const actions[][2] = {
        [PB__STATE__UNSEEN] = {"was not seen", "were not seen"},
        [PB__STATE__WAITING] = {"waits", "wait"},
        [PB__STATE__POLLING] = {"polls", "poll"},
        [PB__STATE__COMPUTING] = {"computes", "compute"},
        [PB__STATE__IO] = {"is in file I/O", "are in file I/O"},
        [PB__STATE__SLEEPING] = {"sleeps", "sleep"},
        [PB__STATE__STOPPED] = {"is stopped", "are stopped"},
        [PB__STATE__GONE] = {"is gone", "are gone"},
    };

    /* Only a paste has Python's frames without the native ones inside. */
    if (group->state == PB__STATE__COMPUTING && group->n_frames > 0 &&
        group->frames[0]->python)
        return describe_verb(ranks, "is", "are");
    if (group->state == PB__STATE__SLEEPING && group->locked)
        return describe_verb(ranks, "is blocked on a lock",
                             "are blocked on a lock");
    if (group->state == PB__STATE__WAITING && group->working)
        return describe_verb(ranks, "is still at work", "are still at work");
    return describe_verb(ranks, actions[group->state][0],
                         actions[group->state][1]);
}

static const char *describe_party(const struct picture *picture,
                                  const struct party *party)
{
    const Pb__Group *group = party->group;
    const char *place = function_of(picture, innermost(group));
    const char *apart = site_apart(picture, group);
    const char *start = arena_printf(picture->arena, "%s %s",
                                     describe_ranks(picture, &party->ranks),
                                     action_of(group, &party->ranks));

    /* An interpreter's own frames say nothing about the script. */
    if (apart && place &&
        !(innermost(group) && names_interpreter(innermost(group)->module)) &&
        strcmp(apart, place) != 0)
        place = arena_printf(picture->arena, "%s via %s", place, apart);
    if (!merge_in_call(group))
        return place ? arena_printf(picture->arena, "%s in %s", start, place)
                     : start;
    if (!place)
        return arena_printf(picture->arena, "%s in %s", start,
                            describe_call(group));
    return arena_printf(picture->arena, "%s in %s (%s)", start,
                        describe_call(group), place);
}

/* Many parties at once: what they do, and in which call, if that is shared. */
static const char *describe_crowd(const struct picture *picture,
                                  const struct side *side)
{
    const Pb__Group *first = side->parties[0]->group;
    const char *action = action_of(first, &side->ranks);
    const char *call = first->call;

    for (size_t i = 1; i < side->party_count; i++) {
        const Pb__Group *group = side->parties[i]->group;

        if (!text_equal(action_of(group, &side->ranks), action))
            action = merge_in_call(first) ? "wait" : "are outside MPI";
        if (!text_equal(group->call, call))
            call = NULL;
    }
    return arena_printf(picture->arena, "%s %s%s%s at %zu different places",
                        describe_ranks(picture, &side->ranks), action,
                        call ? " in " : "", call ? call : "",
                        side->party_count);
}

const char *describe_side(const struct picture *picture,
                          const struct side *side)
{
    const struct party *first = side->parties[0];
    const struct party *last = side->parties[side->party_count - 1];

    if (side->party_count > 2)
        return describe_crowd(picture, side);
    if (first == last)
        return describe_party(picture, first);
    return arena_printf(picture->arena, "%s and %s",
                        describe_party(picture, first < last ? first : last),
                        describe_party(picture, first < last ? last : first));
}
