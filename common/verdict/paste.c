#include "common/verdict/paste.h"

#include "common/base/text.h"
#include "common/report/phrase.h"
#include "common/stack/merge.h"
#include "common/verdict/describe.h"

enum {
    MAX_NAMES = 64,
};

struct rankset paste_known(const struct picture *picture,
                           const struct rankset *ranks)
{
    struct rankset known = {0};
    struct rank_range stand_ins = {0, RANKSET_MAX_RANK};

    if (!picture->paste)
        return *ranks;
    stand_ins.first = picture->paste->first_stand_in;
    rankset_add_set(&known, ranks);
    rankset_remove_set(&known, &(struct rankset){&stand_ins, 1, 1});
    return rankset_move(&known, picture->arena);
}

static size_t list_names(const struct paste *paste, const struct rankset *ranks,
                         const char *names[MAX_NAMES])
{
    uint32_t first = paste->first_stand_in;
    size_t count = 0;

    for (size_t i = 0; i < ranks->range_count && count < MAX_NAMES; i++) {
        const struct rank_range *range = &ranks->ranges[i];

        for (uint32_t at = range->first > first ? range->first : first;
             at <= range->last && count < MAX_NAMES; at++) {
            /* One stack may stand for several processes. */
            if (count == 0 || names[count - 1] != paste->names[at - first])
                names[count++] = paste->names[at - first];
        }
    }
    return count;
}

const char *paste_describe(const struct picture *picture,
                           const struct rankset *ranks)
{
    struct rankset known = paste_known(picture, ranks);
    uint32_t rest = rankset_count(ranks) - rankset_count(&known);
    const char *names[MAX_NAMES];
    const char *processes;

    if (rest == 0)
        return phrase_ranks(picture->arena, ranks);
    processes = phrase_processes(picture->arena, rest, names,
                                 list_names(picture->paste, ranks, names));
    if (known.range_count == 0)
        return processes;
    return arena_printf(picture->arena, "%s and %s",
                        phrase_ranks(picture->arena, &known), processes);
}

json_t *paste_names_json(const struct picture *picture,
                         const struct rankset *ranks)
{
    const char *names[MAX_NAMES];
    size_t count = list_names(picture->paste, ranks, names);
    json_t *list = xcheck(json_array());

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_string(names[i]));
    return list;
}

/* Python's frames alone do not show a call of mpi4py's. */
static bool may_hide_call(const Pb__Group *group)
{
    return group->n_frames > 0 && group->frames[0]->python && !group->call;
}

bool paste_can_tell(const struct picture *picture)
{
    return picture_side(picture, STATES_LIVE, NULL).count > 1 &&
           (picture->states & STATES_WAITING ||
            !picture_has(picture, STATES_LIVE, may_hide_call));
}

static void explain_doubt(const struct picture *picture,
                          struct finding *finding, const struct side *live)
{
    const char *why = "None of these stacks waits in MPI: the job may only be "
                      "busy, or the ranks that wait are not in the text.";

    if (live->count == 0)
        why = "The text has only helper threads, or stacks that are cut off.";
    else if (live->count == 1 && picture->states & STATES_WAITING)
        why = "One stack cannot name a culprit: a rank that waits is usually "
              "a bystander.";
    else if (live->count == 1)
        why = "One stack cannot show whether other ranks wait for it.";
    else if (picture_has(picture, STATES_LIVE, may_hide_call))
        why = "Python's frames do not show whether a rank waits in MPI; those "
              "of 'py-spy dump --native' do.";
    FINDING_NOTE(picture, finding, "%s", why);
}

bool rule_unknown(const struct picture *picture, struct finding *finding)
{
    struct side live = picture_side(picture, STATES_LIVE, NULL);
    const Pb__Group *group = live.count ? live.parties[0]->group : NULL;

    finding->summary = group ? describe_side(picture, &live)
                             : "no stack shows where the program itself is";
    finding->next_step = "collect the stacks of all ranks while the job hangs: "
                         "with 'jobpulse stacks JOB' where the cluster runs "
                         "jobpulse, or else with a debugger on each node.";
    if (group && live.party_count == 1 && merge_in_call(group) &&
        (group->locked || group->transport))
        finding->summary =
            arena_printf(picture->arena, "%s, %sinside %s%s", finding->summary,
                         group->locked ? "on a lock " : "",
                         group->transport ? "the transport " : "",
                         group->transport ? group->transport : "MPI");
    finding->culprits = picture_side(picture, STATES_LIVE, merge_in_handler);
    if (finding->culprits.count > 0)
        finding_add_causes(picture, finding);
    else
        explain_doubt(picture, finding, &live);
    return true;
}

void paste_add_notes(const struct picture *picture, struct finding *finding)
{
    for (size_t i = 0; i < picture->paste->note_count; i++)
        FINDING_NOTE(picture, finding, "%s", picture->paste->notes[i]);
    if (finding->certain || text_equal(finding->kind, "unknown"))
        return;
    if (picture->unseen.range_count > 0)
        FINDING_NOTE(picture, finding, "The text has no stack of %s.",
                     phrase_ranks(picture->arena, &picture->unseen));
    FINDING_NOTE(picture, finding,
                 "Only suspected: a backtrace cannot show that nothing moves.");
}

bool paste_omits_start(const struct picture *picture, const Pb__Group *group)
{
    for (size_t i = group->n_frames; picture->paste && i-- > 0;) {
        const Pb__Frame *frame = group->frames[i];

        if (merge_frame_counts(frame))
            return !frame->python && text_equal(frame->function, "main");
    }
    return false;
}
