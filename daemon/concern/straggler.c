#include "daemon/concern/straggler.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/hash.h"
#include "common/verdict/imbalance.h"

enum {
    MAX_LOADS = 8,
    WEIGHINGS = 8, /* in each span of imbalance_memory_ms() */
};

struct share {
    const struct node *node;
    struct load *loads;
    size_t count;
    int64_t received_ms;
    UT_hash_handle hh;
};

/* A run of weighings that have all found some of the same ranks. */
struct streak {
    struct rankset ranks; /* that were in all of them; empty without a streak */
    int64_t began_ms;
    int64_t seen_ms;
    unsigned weighings; /* those that found nothing included */
    unsigned found;
    unsigned clear;
    double slowdown; /* sums over those that found them */
    double cost;
    double waiting;
};

struct watch {
    const struct detect_config *config;
    struct share *shares;
    int64_t weigh_ms;
    struct streak streak;
    struct imbalance verdict; /* without ranks if there is none */
    int64_t verdict_since_ms;
    int64_t borne_out_ms; /* when some of its ranks were last found slow */
    int64_t found_ms;     /* when any were */
    int64_t sighted_ms;   /* since when there has been enough to weigh */
};

static void *create(const struct detect_config *config)
{
    struct watch *watch = xcalloc(1, sizeof(*watch));

    watch->config = config;
    watch->weigh_ms = watch->borne_out_ms = watch->found_ms = LONG_AGO;
    watch->sighted_ms = FOREVER;
    return watch;
}

static void drop_loads(struct share *share)
{
    for (size_t i = 0; i < share->count; i++)
        rankset_clear(&share->loads[i].ranks);
    free(share->loads);
    share->count = 0;
}

static void destroy(void *state)
{
    struct watch *watch = state;
    struct share *share = watch->shares;

    HASH_CLEAR(hh, watch->shares);
    while (share) {
        struct share *next = share->hh.next;

        drop_loads(share);
        free(share);
        share = next;
    }
    rankset_clear(&watch->streak.ranks);
    rankset_clear(&watch->verdict.ranks);
    free(watch);
}

static void take(void *state, const struct node *node, const Pb__Report *report,
                 int64_t now_ms)
{
    struct watch *watch = state;
    size_t count = MIN(report->n_loads, MAX_LOADS);
    struct share *share;

    if (count == 0)
        return;
    HASH_FIND_PTR(watch->shares, &node, share);
    if (!share) {
        share = xcalloc(1, sizeof(*share));
        share->node = node;
        HASH_ADD_PTR(watch->shares, node, share);
    }
    drop_loads(share);
    share->loads = xcalloc(count, sizeof(*share->loads));
    share->received_ms = now_ms;
    for (size_t i = 0; i < count; i++)
        share->count +=
            imbalance_read_load(&share->loads[share->count], report->loads[i]);
}

/* Returns false unless most of the world's ranks have fresh loads. */
static bool weigh(const struct watch *watch, uint32_t size, int64_t now_ms,
                  struct imbalance *imbalance)
{
    int64_t fresh_ms = now_ms - imbalance_memory_ms(watch->config) / 2 -
                       watch->config->stale_after_ms;
    const struct load **loads =
        xcalloc((size_t)HASH_COUNT(watch->shares) * MAX_LOADS, sizeof(void *));
    uint64_t ranks = 0;
    size_t count = 0;
    bool covered;

    for (struct share *each = watch->shares; each; each = each->hh.next) {
        for (size_t i = 0; i < each->count; i++) {
            if (each->received_ms < fresh_ms || each->node->ended)
                break;
            loads[count++] = &each->loads[i];
            ranks += rankset_count(&each->loads[i].ranks);
        }
    }
    covered = 2 * ranks > size;
    if (covered)
        *imbalance = imbalance_weigh(loads, count);
    free(loads);
    return covered;
}

static void end_streak(struct streak *streak)
{
    rankset_clear(&streak->ranks);
    *streak = (struct streak){0};
}

/* A streak survives a short gap, as samples are noisy. */
static void follow(struct streak *streak, const struct imbalance *imbalance,
                   int64_t gap_ms, int64_t now_ms)
{
    if (now_ms - streak->seen_ms > gap_ms &&
        !rankset_overlaps(&streak->ranks, &imbalance->ranks))
        end_streak(streak);
    if (streak->ranks.range_count == 0) {
        end_streak(streak);
        rankset_add_set(&streak->ranks, &imbalance->ranks);
        streak->began_ms = now_ms;
    }
    streak->weighings++;
    if (!rankset_overlaps(&streak->ranks, &imbalance->ranks))
        return;
    rankset_keep_set(&streak->ranks, &imbalance->ranks);
    streak->seen_ms = now_ms;
    streak->found++;
    streak->clear += imbalance->clear;
    streak->slowdown += imbalance->slowdown;
    streak->cost += imbalance->cost;
    streak->waiting += imbalance->waiting;
}

/* One of its ranks that a streak has missed now and then is still a culprit. */
static bool is_same_verdict(const struct watch *watch,
                            const struct imbalance *latest)
{
    struct rankset added = {0};
    bool same;

    rankset_add_set(&added, &watch->streak.ranks);
    rankset_remove_set(&added, &watch->verdict.ranks);
    same = added.range_count == 0 &&
           rankset_equal(&latest->ranks, &watch->verdict.ranks);
    rankset_clear(&added);
    return same;
}

static void conclude(struct watch *watch, const struct imbalance *latest,
                     int64_t now_ms)
{
    struct streak *streak = &watch->streak;
    struct imbalance *verdict = &watch->verdict;

    if (verdict->ranks.range_count == 0)
        watch->verdict_since_ms = streak->began_ms;
    if (!is_same_verdict(watch, latest)) {
        rankset_clear(&verdict->ranks);
        *verdict = *latest;
        verdict->ranks = streak->ranks;
        streak->ranks = (struct rankset){0};
        verdict->slowdown = streak->slowdown / streak->found;
        verdict->cost = streak->cost / streak->found;
        verdict->waiting = streak->waiting / streak->found;
    }
    watch->borne_out_ms = now_ms;
    end_streak(streak);
}

/* Measurements fade slowly, so one event must not be able to fill a streak. */
static int64_t hold_ms(const struct watch *watch)
{
    return MAX(watch->config->straggler_after_ms,
               2 * imbalance_memory_ms(watch->config));
}

static void take_weighing(struct watch *watch,
                          const struct imbalance *imbalance, int64_t now_ms)
{
    struct streak *streak = &watch->streak;

    follow(streak, imbalance, imbalance_memory_ms(watch->config) * 3 / 4,
           now_ms);
    if (imbalance->ranks.range_count > 0)
        watch->found_ms = now_ms;
    if (rankset_overlaps(&imbalance->ranks, &watch->verdict.ranks))
        watch->borne_out_ms = now_ms;
    if (streak->found == 0 || now_ms - streak->began_ms < hold_ms(watch))
        return;
    if (streak->seen_ms == now_ms && imbalance->clear &&
        2 * streak->clear >= streak->weighings)
        conclude(watch, imbalance, now_ms);
    else if (now_ms - streak->began_ms >= 2 * hold_ms(watch))
        end_streak(streak);
}

/* While other ranks are slow, they get the time to take the verdict over. */
static bool has_passed(const struct watch *watch, int64_t now_ms)
{
    int64_t calm_ms = 2 * imbalance_memory_ms(watch->config);

    return now_ms - MAX(watch->found_ms, watch->sighted_ms) >= calm_ms ||
           now_ms - MAX(watch->borne_out_ms, watch->sighted_ms) >=
               calm_ms + hold_ms(watch);
}

static void review(struct watch *watch, const struct roster *roster,
                   const struct survey *survey, int64_t now_ms)
{
    int64_t memory_ms = imbalance_memory_ms(watch->config);
    struct imbalance imbalance = {0};

    watch->weigh_ms = now_ms + memory_ms / WEIGHINGS;
    /* A serial phase, like a hang, completes no calls. */
    if (survey->paused || survey->starting ||
        survey->observed.still_ms > memory_ms ||
        !weigh(watch, roster->size, now_ms, &imbalance)) {
        end_streak(&watch->streak);
        watch->sighted_ms = FOREVER;
        return;
    }
    watch->sighted_ms = MIN(watch->sighted_ms, now_ms);
    take_weighing(watch, &imbalance, now_ms);
    if (has_passed(watch, now_ms))
        rankset_clear(&watch->verdict.ranks);
    rankset_clear(&imbalance.ranks);
}

static struct opinion judge(void *state, struct roster *roster,
                            const struct survey *survey, int64_t now_ms)
{
    struct watch *watch = state;
    const struct rankset *ranks = &watch->verdict.ranks;

    if (now_ms >= watch->weigh_ms)
        review(watch, roster, survey, now_ms);
    /* An incident from before the daemon's restart gets time to be found. */
    if (ranks->range_count == 0)
        return (struct opinion){.presence = has_passed(watch, now_ms)
                                                ? FAULT_ABSENT
                                                : FAULT_UNSURE};
    return (struct opinion){
        .presence = watch->sighted_ms == FOREVER ? FAULT_UNSURE : FAULT_PRESENT,
        .since_ms = watch->verdict_since_ms,
        .key = hash_bytes(HASH_START, ranks->ranges,
                          ranks->range_count * sizeof(*ranks->ranges)),
    };
}

static json_t *diagnose_straggler(void *state, const struct evidence *evidence,
                                  int64_t apart_ms)
{
    const struct watch *watch = state;

    (void)apart_ms;
    if (watch->verdict.ranks.range_count == 0)
        return NULL;
    return imbalance_diagnose(&watch->verdict, evidence);
}

const struct concern straggler_concern = {
    .kinds = (const char *const[]){"straggler", NULL},
    .create = create,
    .destroy = destroy,
    .take = take,
    .judge = judge,
    .diagnose = diagnose_straggler,
};
