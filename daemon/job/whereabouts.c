#include "daemon/job/whereabouts.h"

#include <sys/param.h>

#include "common/phase.h"
#include "common/report/steps.h"

static void add_step(json_t *object, const struct roster *roster)
{
    const Pb__Steps *highest = NULL;

    ROSTER_FOREACH (roster, node) {
        if (node->steps && node->steps->has_step &&
            (!highest || node->steps->step > highest->step))
            highest = node->steps;
    }
    if (highest)
        json_object_set_new(object, "step", json_integer(highest->step));
}

static const Pb__Phase *phase_at(const struct node *node)
{
    return node->steps ? node->steps->phase : NULL;
}

static const Pb__Phase *telling_phase(const struct roster *roster)
{
    const Pb__Phase *best = NULL;

    ROSTER_FOREACH (roster, node) {
        if (phase_at(node) && (!best || phase_outranks(phase_at(node), best)))
            best = phase_at(node);
    }
    return best;
}

static json_t *ranks_in(const struct roster *roster, const Pb__Phase *phase)
{
    struct arena *arena = arena_create();
    struct rankpile pile = {0};
    struct rankset ranks = {0};
    json_t *text;

    ROSTER_FOREACH (roster, node) {
        if (phase_at(node) && phase_is_like(phase_at(node), phase) &&
            rankset_add_text(&ranks, phase_at(node)->ranks) == 0)
            rankpile_add(&pile, &ranks);
        rankset_clear(&ranks);
    }
    rankset_add_pile(&ranks, &pile);
    text = json_string(rankset_text(&ranks, arena));
    rankset_clear(&ranks);
    rankpile_clear(&pile);
    arena_destroy(arena);
    return text;
}

static json_t *seconds_json(uint64_t ms)
{
    return ms % 1000 ? json_real((double)ms / 1000)
                     : json_integer((json_int_t)(ms / 1000));
}

static void add_phase(json_t *object, const struct roster *roster,
                      const Pb__Phase *phase)
{
    uint64_t overrun =
        phase_is_overrun(phase)
            ? MAX((phase->elapsed_ms - phase->limit_ms) / 1000, 1)
            : 0;

    json_object_set_new(object, "phase",
                        json_pack("{ss so sI so sI}", "name", phase->name,
                                  "ranks", ranks_in(roster, phase), "seconds",
                                  (json_int_t)(phase->elapsed_ms / 1000),
                                  "expected_seconds",
                                  seconds_json(phase->limit_ms),
                                  "overrun_seconds", (json_int_t)overrun));
}

void whereabouts_add_to_status(json_t *status, const struct roster *roster)
{
    const Pb__Phase *phase;

    if (!roster->has_steps)
        return;
    phase = telling_phase(roster);
    add_step(status, roster);
    if (phase && !phase->abandoned)
        add_phase(status, roster, phase);
}

/* The list may be shared with a diagnosis. */
static void add_note(json_t *incident, const char *text)
{
    json_t *notes = xcheck(json_pack("[s]", text));

    json_array_extend(notes, json_object_get(incident, "notes"));
    json_object_set_new(incident, "notes", notes);
}

void whereabouts_add_to_incident(json_t *incident, const struct roster *roster)
{
    const Pb__Phase *phase = telling_phase(roster);
    struct arena *arena = arena_create();
    const char *note;

    add_step(incident, roster);
    if (phase)
        add_phase(incident, roster, phase);
    note = steps_note(arena, incident);
    if (note)
        add_note(incident, note);
    arena_destroy(arena);
}
