/* Whether a job has ended on a partial checkpoint, or has only left a scratch
 * file behind. In doubt it is the latter. */
#include <inttypes.h>

#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/report/checkpoints.h"
#include "common/report/phrase.h"
#include "common/verdict/checkpoint.h"

#define KIND "checkpoint_incomplete"

enum {
    /* After this, a job script has had time to deal with the files. */
    STALE_MS = 5000
};

struct signs {
    bool temporary, open;
    bool like;      /* named as a checkpoint, or the latest of a series */
    bool cut_short; /* smaller than the one before, or only partly renamed */
    bool as_large;  /* as the one before */
    bool went_on;   /* the world advanced after the last write */
    bool outlasted; /* and after the first */
    bool hindered;
    bool stale;
};

static struct signs read_signs(const struct checkpoint_list *list,
                               const struct checkpoint *checkpoint,
                               int64_t now_ms)
{
    const struct checkpoint *before =
        checkpoint_before(list, checkpoint, false);
    struct signs signs = {.like = before != NULL,
                          .hindered = checkpoint_obstacle(checkpoint) != NULL};
    bool partly = false;

    for (size_t i = 0; i < checkpoint->part_count; i++) {
        const Pb__FileSet *set = checkpoint->parts[i]->set;

        signs.like |= set->named;
        signs.went_on |= set->went_on && set->n_partial > 0;
        signs.outlasted |= set->outlasted;
        signs.stale |= set->n_partial > 0 &&
                       now_ms - checkpoint->parts[i]->received_ms > STALE_MS;
        partly |= set->n_partial < set->files;
        for (size_t j = 0; j < set->n_partial; j++) {
            signs.temporary |= set->partial[j]->temporary;
            signs.open |= set->partial[j]->open;
        }
    }
    signs.as_large = before && checkpoint->bytes >= before->bytes;
    signs.cut_short =
        (before && !signs.as_large) || (partly && signs.temporary);
    return signs;
}

static bool is_incomplete(const struct signs *signs, enum ending ending)
{
    if (!signs->temporary) {
        if (signs->hindered && !signs->as_large)
            return true;
        /* One that stays open while the job advances is no checkpoint in the
         * making, unless it is plainly short. */
        return signs->open && ending != ENDING_CLEAN &&
               (signs->cut_short ||
                (ending == ENDING_KILLED && !signs->went_on));
    }
    if (signs->hindered)
        return signs->like || !signs->went_on;
    if (ending == ENDING_CLEAN)
        return signs->cut_short && !signs->went_on;
    if (signs->like)
        return signs->cut_short || !signs->went_on;
    return !signs->outlasted;
}

static void merge_new(json_t *object, json_t *members)
{
    json_object_update(object, xcheck(members));
    json_decref(members);
}

static void add_writers(json_t *incident, const struct checkpoint *checkpoint,
                        struct rankset *ranks, struct arena *arena)
{
    json_t *nodes = json_array();
    bool inferred = false;

    for (size_t i = 0; i < checkpoint->part_count; i++) {
        const Pb__FileSet *set = checkpoint->parts[i]->set;

        for (size_t j = 0; j < set->n_partial; j++) {
            rankset_add_text(ranks, set->partial[j]->ranks);
            inferred |= set->partial[j]->inferred;
        }
        if (set->n_partial > 0)
            json_array_append_new(nodes,
                                  json_string(checkpoint->parts[i]->node));
    }
    merge_new(incident,
              json_pack("{ss so ss? s[s*]}", "culprit_ranks",
                        rankset_text(ranks, arena), "culprit_nodes", nodes,
                        "culprit_basis",
                        ranks->range_count == 0 ? NULL
                        : inferred              ? "guess"
                                                : "observed",
                        "notes",
                        inferred
                            ? "The writers are inferred from the numbers in "
                              "the files' names."
                            : NULL));
}

static const char *summary_of(const struct checkpoint *checkpoint,
                              const struct signs *signs,
                              const struct rankset *ranks, struct arena *arena)
{
    const char *obstacle = checkpoint_obstacle(checkpoint);
    const char *pattern = checkpoint->first->pattern;
    const char *why = signs->temporary ? "it still has its temporary name"
                                       : "it was still open";

    return arena_printf(arena, "The checkpoint %s%s%s was not finished: %s.",
                        pattern ? pattern : "?",
                        ranks->range_count ? " of " : "",
                        ranks->range_count ? phrase_ranks(arena, ranks) : "",
                        obstacle ? checkpoints_obstacle_text(obstacle) : why);
}

static const char *next_step_of(const json_t *facts, struct arena *arena)
{
    const char *pattern = json_string_value(json_object_get(
        json_object_get(facts, "last_complete_set"), "pattern"));

    if (!pattern)
        return "do not restart from the partial files. No complete checkpoint "
               "is known to be left.";
    return arena_printf(arena, "restart from %s, not from the partial files.",
                        pattern);
}

static json_t *make_incident(const struct checkpoint_list *list,
                             const struct checkpoint *checkpoint,
                             const struct signs *signs, int64_t now_ms)
{
    const struct set_evidence *part = checkpoint->parts[0];
    json_t *facts = checkpoint_facts(list, part->world, checkpoint,
                                     (struct storage_evidence){0}, now_ms);
    bool sure = (signs->like || signs->hindered) && !signs->stale;
    uint64_t signature =
        hash_text(hash_text(HASH_START, KIND), checkpoint_obstacle(checkpoint));
    char began[CLOCK_TEXT_SIZE], now[CLOCK_TEXT_SIZE];
    struct rankset ranks = {0};
    json_t *incident = xcheck(json_pack(
        "{sn ss ss ss sn ss ss ss sI ss sn s[] ss so}", "id", "world",
        part->world, "began", clock_format(checkpoint->began_ms, began),
        "detected", clock_format(now_ms, now), "resolved", "kind", KIND,
        "certainty", sure ? "confirmed" : "suspected", "signature",
        arena_printf(list->arena, "%016" PRIx64, signature), "size",
        (json_int_t)part->size, "unseen_ranks", "", "signal", "groups",
        "next_step", next_step_of(facts, list->arena), "checkpoint", facts));

    add_writers(incident, checkpoint, &ranks, list->arena);
    json_object_set_new(
        incident, "summary",
        json_string(summary_of(checkpoint, signs, &ranks, list->arena)));
    rankset_clear(&ranks);
    return incident;
}

json_t *checkpoint_incomplete(const struct checkpoint_list *list,
                              enum ending ending, int64_t now_ms)
{
    for (size_t i = list->count; i-- > 0;) {
        const struct checkpoint *checkpoint = &list->items[i];
        struct signs signs;

        if (checkpoint->plain || !checkpoint_is_pending(list, checkpoint))
            continue;
        signs = read_signs(list, checkpoint, now_ms);
        if (is_incomplete(&signs, ending))
            return make_incident(list, checkpoint, &signs, now_ms);
    }
    return NULL;
}
