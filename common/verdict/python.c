#include "common/verdict/python.h"

#include "common/base/text.h"
#include "common/report/phrase.h"
#include "common/stack/merge.h"
#include "common/stack/script.h"
#include "common/stack/torch.h"

enum {
    TROUBLE_WIDTH = 120,
    MAX_GAPS = 64,
};

static bool has_gap(const struct python_gaps *gaps, const char *call)
{
    for (size_t i = 0; i < gaps->count; i++) {
        if (!call || text_equal(gaps->calls[i], call))
            return true;
    }
    return gaps->everywhere;
}

static bool lacks_script(const Pb__Group *group)
{
    return group->n_script == 0 && merge_in_call(group) &&
           (script_is_run_by(group->frames, group->n_frames) ||
            (group->call && torch_call_class(group->call) != CALL_LOCAL));
}

static bool has_scripts(const struct picture *picture)
{
    for (size_t i = 0; i < picture->node_count; i++) {
        const Pb__Report *report = picture->nodes[i].report;

        for (size_t j = 0; j < report->n_groups; j++) {
            if (report->groups[j]->n_script > 0)
                return true;
        }
    }
    return false;
}

struct python_gaps python_find_gaps(const struct picture *picture)
{
    struct python_gaps gaps = {0};

    if (!has_scripts(picture))
        return gaps;
    for (size_t i = 0; i < picture->node_count; i++) {
        const Pb__Report *report = picture->nodes[i].report;

        for (size_t j = 0; j < report->n_groups; j++) {
            const char *call = report->groups[j]->call;

            if (!lacks_script(report->groups[j]))
                continue;
            if (!call || gaps.count == MAX_GAPS)
                gaps.everywhere = true;
            else if (!has_gap(&gaps, call))
                ARENA_APPEND(picture->arena, gaps.calls, gaps.count, call);
        }
    }
    return gaps;
}

Pb__Group python_settle(const struct picture *picture,
                        const struct python_gaps *gaps, const Pb__Group *group)
{
    Pb__Group native = *group;

    if (group->n_script == 0)
        return native;
    if (!gaps || !merge_in_call(group) || !has_gap(gaps, group->call))
        return script_join(group, picture->arena);
    native.script = NULL;
    native.n_script = 0;
    return native;
}

/* A rank that calls MPI_Finalize as it exits has no line of Python left. */
static bool shows_interpreter(const Pb__Group *group)
{
    for (size_t i = 0; i < group->n_frames; i++) {
        if (group->frames[i]->python)
            return false;
    }
    return script_is_run_by(group->frames, group->n_frames) &&
           !text_equal(group->call, "MPI_Finalize");
}

const char *python_note(const struct picture *picture)
{
    if (!picture_has(picture, STATES_LIVE, shows_interpreter))
        return NULL;
    for (size_t i = 0; i < picture->node_count; i++) {
        const Pb__Report *report = picture->nodes[i].report;

        if (report->py_spy_missing)
            return "Install py-spy, or set agent.py_spy to its path, to see "
                   "Python functions and lines.";
        if (report->python_trouble)
            return arena_printf(picture->arena, "Python lines are missing: %s.",
                                phrase_cut(picture->arena,
                                           report->python_trouble,
                                           TROUBLE_WIDTH));
    }
    return NULL;
}
