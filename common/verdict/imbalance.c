#include "common/verdict/imbalance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MIN_MEMORY_MS 2000

/* What makes an imbalance clear, and what keeps one alive. */
#define CLEAR_SLOWDOWN 1.5
#define SLOWDOWN 1.3
#define CLEAR_COST 0.2
#define COST 0.12
/* The others' time outside calls, over the slow ranks'. */
#define CLEAR_OUTSIDE 0.75
#define OUTSIDE 0.85
/* With less of the busiest ranks' own time, a rank takes no part. */
#define IDLE 0.05

/* Ranks that are taken together. Its figures are means, once it is closed. */
struct camp {
    double ranks;
    double outside;
    double own;
    double margin;
    double queued;
    bool sampled;
    struct spots spots;
};

struct scales {
    const struct load **loads; /* by own time */
    size_t count;
    double idle_below;
    double slow_from;
    struct camp usual; /* whose code the others are compared with */
    bool has_strangers;
};

int64_t imbalance_memory_ms(const struct detect_config *config)
{
    return MAX(config->straggler_after_ms / 3, MIN_MEMORY_MS);
}

static bool is_share(float value)
{
    return value >= 0 && value <= 1.001F;
}

bool imbalance_read_load(struct load *load, const Pb__Load *from)
{
    *load = (struct load){.outside = from->outside,
                          .own = from->own,
                          .margin = from->margin,
                          .queued = from->queued,
                          .counted = from->counted,
                          .apart = from->apart};
    for (size_t i = 0; i < from->n_spots && i < SPOTS_MAX; i++) {
        const Pb__Spot *spot = from->spots[i];

        if (spot->weight > 0 && isfinite(spot->weight) &&
            (unsigned)spot->pursuit <= PB__PURSUIT__AWAITS_GROUP)
            spots_add(&load->spots, spot->id, spot->pursuit, spot->name,
                      spot->weight);
    }
    return is_share(from->outside) && is_share(from->own) &&
           is_share(from->margin) && is_share(from->queued) && *from->ranks &&
           rankset_add_text(&load->ranks, from->ranks) == 0;
}

static void camp_add(struct camp *camp, const struct load *load)
{
    double ranks = rankset_count(&load->ranks);

    camp->ranks += ranks;
    camp->outside += ranks * load->outside;
    camp->own += ranks * load->own;
    camp->margin += ranks * load->margin;
    camp->queued += ranks * load->queued;
    camp->sampled |= !load->counted;
    spots_merge(&camp->spots, &load->spots, ranks);
}

static void camp_close(struct camp *camp)
{
    double ranks = fmax(camp->ranks, 1);

    camp->outside /= ranks;
    camp->own /= ranks;
    camp->margin /= ranks;
    camp->queued /= ranks;
}

static int by_own_time(const void *a, const void *b)
{
    double left = (*(const struct load *const *)a)->own;
    double right = (*(const struct load *const *)b)->own;

    return (left > right) - (left < right);
}

/* The lower median, among the ranks that take part. */
static double median_own_time(const struct scales *scales)
{
    double ranks = 0;
    double below = 0;

    for (size_t i = 0; i < scales->count; i++) {
        if (scales->loads[i]->own >= scales->idle_below)
            ranks += rankset_count(&scales->loads[i]->ranks);
    }
    for (size_t i = 0; i < scales->count; i++) {
        if (scales->loads[i]->own < scales->idle_below)
            continue;
        below += rankset_count(&scales->loads[i]->ranks);
        if (2 * below >= ranks)
            return scales->loads[i]->own;
    }
    return 1;
}

/* How much of the usual ranks' time in pursuits is at spots where load is found
 * in one of its_pursuits. */
static double kinship(const struct scales *scales, unsigned pursuits,
                      const struct load *load, unsigned its_pursuits)
{
    const struct spots *usual = &scales->usual.spots;
    double shared = 0;

    for (size_t i = 0; i < usual->count; i++) {
        const struct spot *spot = &usual->each[i];

        if ((pursuits >> spot->pursuit & 1) &&
            spots_weight_at(&load->spots, its_pursuits, spot->id) > 0)
            shared += spot->weight;
    }
    return shared > 0 ? shared / spots_weight(usual, pursuits) : 0;
}

static bool works_alike(const struct scales *scales, const struct load *load,
                        unsigned pursuits)
{
    return kinship(scales, pursuits, load, pursuits) >= 0.4;
}

static bool calls_alike(const struct scales *scales, const struct load *load)
{
    return kinship(scales, PURSUITS_WAIT, load, ~0U) >= 0.6;
}

static bool waits_in_collectives(const struct camp *camp)
{
    return spots_weight(&camp->spots, PURSUIT_BIT(AWAITS_GROUP)) >
           0.7 * spots_weight(&camp->spots, PURSUITS_WAIT);
}

/* Whether a busy load does the job of the usual ranks, and not that of a master
 * or a server. Ranks that meet in the same collectives do, unless they take
 * turns with the others. */
static bool is_peer(const struct scales *scales, const struct load *load)
{
    const struct camp *usual = &scales->usual;

    if (works_alike(scales, load, PURSUIT_BIT(WORKS)))
        return true;
    return waits_in_collectives(usual) &&
           (calls_alike(scales, load) ||
            works_alike(scales, load, PURSUITS_WORK)) &&
           load->outside + usual->outside + load->queued >= 1.1;
}

static bool may_be_usual(const struct scales *scales, const struct load *load)
{
    return load->own >= scales->idle_below && load->own < scales->slow_from &&
           !load->apart;
}

static void divide(struct scales *scales, struct camp *slow, struct camp *rest,
                   struct rankset *slow_ranks)
{
    struct rankpile pile = {0};

    for (size_t i = 0; i < scales->count; i++) {
        const struct load *load = scales->loads[i];
        bool busy = load->own >= scales->slow_from;

        if (busy && is_peer(scales, load)) {
            /* Among many nodes, some look busy by chance. */
            bool stands_out = load->own - load->margin > scales->usual.own;

            camp_add(stands_out ? slow : rest, load);
            if (stands_out)
                rankpile_add(&pile, &load->ranks);
        } else if (may_be_usual(scales, load) &&
                   (works_alike(scales, load, PURSUITS_WORK) ||
                    calls_alike(scales, load))) {
            camp_add(rest, load);
        } else {
            scales->has_strangers = true;
        }
    }
    camp_close(slow);
    camp_close(rest);
    rankset_add_pile(slow_ranks, &pile);
    rankpile_clear(&pile);
}

static void name_spot(char name[SPOT_NAME_SIZE], const struct camp *camp,
                      unsigned pursuits)
{
    const struct spot *spot = spots_heaviest(&camp->spots, pursuits);

    if (spot)
        memcpy(name, spot->name, SPOT_NAME_SIZE);
}

/* Returns whether slow holds up rest. */
static bool compare(const struct camp *slow, const struct camp *rest,
                    struct imbalance *imbalance)
{
    if (slow->ranks == 0 || slow->ranks > rest->ranks || rest->own <= 0 ||
        spots_weight(&rest->spots, PURSUITS_WAIT) == 0)
        return false;
    imbalance->counted = !slow->sampled && !rest->sampled;
    imbalance->slowdown = slow->own / rest->own;
    imbalance->waiting = 1 - rest->outside;
    /* What would be saved if they were as quick as the others. */
    imbalance->cost =
        fmin(slow->outside * (1 - 1 / imbalance->slowdown), imbalance->waiting);
    imbalance->clear = imbalance->slowdown >= CLEAR_SLOWDOWN &&
                       imbalance->cost >= CLEAR_COST &&
                       rest->outside <= CLEAR_OUTSIDE * slow->outside &&
                       slow->own - slow->margin > rest->own + rest->margin;
    name_spot(imbalance->work, slow, PURSUITS_WORK);
    name_spot(imbalance->call, rest, PURSUITS_WAIT);
    return imbalance->slowdown >= SLOWDOWN && imbalance->cost >= COST &&
           rest->outside <= OUTSIDE * slow->outside;
}

struct imbalance imbalance_weigh(const struct load *const *loads, size_t count)
{
    struct scales scales = {.count = count};
    struct imbalance imbalance = {0};
    struct camp slow = {0};
    struct camp rest = {0};

    if (count < 2)
        return imbalance;
    scales.loads = xcalloc(count, sizeof(void *));
    memcpy(scales.loads, loads, count * sizeof(void *));
    qsort(scales.loads, count, sizeof(void *), by_own_time);
    scales.idle_below = IDLE * scales.loads[count - 1]->own;
    scales.slow_from = SLOWDOWN * median_own_time(&scales);
    for (size_t i = 0; i < count; i++) {
        if (may_be_usual(&scales, loads[i]))
            camp_add(&scales.usual, loads[i]);
    }
    camp_close(&scales.usual);
    divide(&scales, &slow, &rest, &imbalance.ranks);
    free(scales.loads);
    /* Ranks that wait for a message may be waiting for a master. */
    if (compare(&slow, &rest, &imbalance) &&
        (!scales.has_strangers || waits_in_collectives(&rest)))
        return imbalance;
    rankset_clear(&imbalance.ranks);
    return (struct imbalance){0};
}
