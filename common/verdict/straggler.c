/* The incident of a job that advances at the pace of a few slow ranks. */
#include <math.h>

#include "common/report/phrase.h"
#include "common/verdict/describe.h"
#include "common/verdict/finding.h"
#include "common/verdict/imbalance.h"

/* To the nearest 5, as no more is known. */
static int percent(double share)
{
    return 5 * (int)lround(share * 20);
}

/* With one rank a node, any slow rank would be a whole node. */
static bool follows_nodes(const struct picture *picture,
                          const struct rankset *slow)
{
    struct rankset others = {0};
    size_t theirs;
    size_t rest;

    for (size_t i = 0; i < picture->node_range_count; i++)
        rankset_add_range(&others, picture->node_ranges[i].ranks.first,
                          picture->node_ranges[i].ranks.last);
    rankset_remove_set(&others, slow);
    picture_nodes(picture, slow, &theirs);
    picture_nodes(picture, &others, &rest);
    rankset_clear(&others);
    return theirs > 0 && rest > 0 && theirs + rest == picture->node_count &&
           rankset_count(slow) > theirs;
}

static void add_words(const struct picture *picture,
                      const struct imbalance *imbalance,
                      struct finding *finding)
{
    struct arena *arena = picture->arena;
    const struct rankset *slow = &imbalance->ranks;
    const char *ranks = phrase_ranks(arena, slow);
    const char *nodes = describe_nodes(picture, slow);

    finding->summary = arena_printf(
        arena,
        "%s%s%s %s %.1f times as long as the others between calls, which "
        "costs about %d%% of the job's time",
        ranks, *nodes ? " on " : "", nodes,
        describe_verb(slow, "takes", "take"), imbalance->slowdown,
        percent(imbalance->cost));
    FINDING_NOTE(picture, finding, "The others wait for %d%% of the time%s%s.",
                 percent(imbalance->waiting),
                 *imbalance->call ? ", mostly in " : "", imbalance->call);
    if (*imbalance->work)
        FINDING_NOTE(picture, finding, "%s %s found most often in %s.",
                     describe_capital(picture, ranks),
                     describe_verb(slow, "was", "were"),
                     phrase_function(arena, imbalance->work));
    if (finding->split_follows_nodes) {
        FINDING_NOTE(picture, finding,
                     "The split follows nodes: all ranks on %s are slow, and "
                     "no others.",
                     nodes);
        finding->next_step = arena_printf(
            arena, "check the clock speed, memory and temperature of %s.",
            nodes);
    } else {
        finding->next_step = arena_printf(
            arena, "check whether %s %s more work, or slower cores or devices.",
            ranks, describe_verb(slow, "has", "have"));
    }
    if (!imbalance->counted)
        FINDING_NOTE(picture, finding,
                     "Only suspected: the figures come from samples. The probe "
                     "would measure them.");
}

static json_t *figures_of(const struct imbalance *imbalance)
{
    return json_pack(
        "{sI sI sI ss}", "cost_percent",
        (json_int_t)lround(100 * imbalance->cost), "slowdown_percent",
        (json_int_t)lround(100 * (imbalance->slowdown - 1)), "waiting_percent",
        (json_int_t)lround(100 * imbalance->waiting), "basis",
        imbalance->counted ? "probe" : "samples");
}

json_t *imbalance_diagnose(const struct imbalance *imbalance,
                           const struct evidence *evidence)
{
    struct arena *arena = arena_create();
    const struct picture *picture = picture_create(evidence, arena);
    struct finding finding = {
        .kind = "straggler",
        .culprits = picture_side_of(picture, &imbalance->ranks),
        .confirmed = imbalance->counted,
        .split_follows_nodes = follows_nodes(picture, &imbalance->ranks),
    };
    json_t *incident;

    add_words(picture, imbalance, &finding);
    finding_sign_by_program(picture, &finding, imbalance->call);
    finding_set(&finding, "straggler", figures_of(imbalance));
    incident = finding_json(picture, &finding);
    json_decref(finding.members);
    arena_destroy(arena);
    return incident;
}
