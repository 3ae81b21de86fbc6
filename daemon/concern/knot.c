#include "daemon/concern/knot.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/verdict/waitfor/waitfor.h"

/* Not 0, so that a restored incident is examined once. */
#define KEY 1

/* A node's held ranks. One drops out of each set as soon as it is not held. */
struct holding {
    const struct node *node;
    uint64_t incarnation;
    /* A report tells only how long the latest of them has been held. */
    struct rankset young; /* held since young_ms */
    int64_t young_ms;
    struct rankset ripe;    /* held for long enough */
    struct rankset cleared; /* ripe at an examination already */
    struct rankset stuck;   /* in the knot */
    UT_hash_handle hh;
};

struct knot {
    const struct detect_config *config;
    struct holding *holdings;
    unsigned setbacks; /* examinations in a row that found no knot */
    int64_t examined_ms;
    int64_t judged_ms;
    int64_t calm_ms;      /* when no ripe rank last awaited an examination */
    int64_t unsettled_ms; /* when an agent last began to count anew */
    int64_t paused_ms;    /* when time last did not count */
    bool found;
    bool released; /* one of its ranks has gone on since */
};

static void *create(const struct detect_config *config)
{
    struct knot *knot = xcalloc(1, sizeof(*knot));

    knot->config = config;
    knot->examined_ms = knot->unsettled_ms = knot->paused_ms = LONG_AGO;
    return knot;
}

static void destroy(void *state)
{
    struct knot *knot = state;
    struct holding *holding = knot->holdings;

    HASH_CLEAR(hh, knot->holdings);
    while (holding) {
        struct holding *next = holding->hh.next;

        rankset_clear(&holding->young);
        rankset_clear(&holding->ripe);
        rankset_clear(&holding->cleared);
        rankset_clear(&holding->stuck);
        free(holding);
        holding = next;
    }
    free(knot);
}

/* A job whose long waits prove harmless is troubled ever more rarely. */
static int64_t patience_ms(const struct knot *knot)
{
    const struct detect_config *config = knot->config;
    int64_t most_ms = MAX(config->blocked_after_ms, config->quiet_after_ms);
    int64_t ms = config->blocked_after_ms;

    for (unsigned i = 0; i < knot->setbacks && ms < most_ms; i++)
        ms *= 2;
    return MIN(ms, most_ms);
}

static void assign(struct rankset *set, const struct rankset *other)
{
    rankset_clear(set);
    rankset_add_set(set, other);
}

/* Returns whether set has lost any. */
static bool keep_only(struct rankset *set, const struct rankset *kept)
{
    uint32_t count = rankset_count(set);

    rankset_keep_set(set, kept);
    return rankset_count(set) < count;
}

static struct holding *holding_of(struct knot *knot, const struct node *node)
{
    struct holding *holding;

    HASH_FIND_PTR(knot->holdings, &node, holding);
    if (!holding) {
        holding = xcalloc(1, sizeof(*holding));
        holding->node = node;
        HASH_ADD_PTR(knot->holdings, node, holding);
    }
    return holding;
}

static void ripen(struct holding *holding, const struct rankset *held,
                  int64_t since_ms, int64_t ripe_before_ms)
{
    keep_only(&holding->young, held);
    keep_only(&holding->ripe, held);
    keep_only(&holding->cleared, held);
    if (holding->young_ms <= ripe_before_ms) {
        rankset_add_set(&holding->ripe, &holding->young);
        rankset_clear(&holding->young);
    }
    if (since_ms <= ripe_before_ms)
        assign(&holding->ripe, held);
    if (holding->young.range_count == 0) {
        assign(&holding->young, held);
        rankset_remove_set(&holding->young, &holding->ripe);
        holding->young_ms = since_ms;
    }
}

static void take(void *state, const struct node *node, const Pb__Report *report,
                 int64_t now_ms)
{
    struct knot *knot = state;
    const Pb__Calls *calls = report->calls;
    struct rankset held = {0};
    struct holding *holding;

    if (!calls)
        return;
    holding = holding_of(knot, node);
    if (holding->incarnation != report->incarnation || node->paused)
        knot->unsettled_ms = now_ms;
    holding->incarnation = report->incarnation;
    if (calls->held_ranks)
        rankset_add_text(&held, calls->held_ranks);
    ripen(holding, &held,
          now_ms - (int64_t)MIN(calls->held_ms, (uint64_t)FOREVER),
          now_ms - patience_ms(knot));
    /* Ranks that are killed or stopped have not gone on. */
    if (now_ms - knot->unsettled_ms > knot->config->blocked_after_ms &&
        !(node->states & (STATE_BIT(GONE) | STATE_BIT(STOPPED))))
        knot->released |= keep_only(&holding->stuck, &held);
    rankset_clear(&held);
}

/* Agents count a call's time through a pause, after which any call looks old. A
 * daemon that has just started may have missed one. */
static bool has_run(const struct knot *knot, int64_t now_ms)
{
    int64_t blocked_after_ms = knot->config->blocked_after_ms;

    return now_ms - knot->paused_ms >= blocked_after_ms &&
           now_ms - knot->unsettled_ms >= blocked_after_ms / 2;
}

static struct opinion judge(void *state, struct roster *roster,
                            const struct survey *survey, int64_t now_ms)
{
    struct knot *knot = state;
    int64_t blocked_after_ms = knot->config->blocked_after_ms;
    struct opinion opinion = {FAULT_ABSENT, now_ms - patience_ms(knot), KEY};
    bool has_young = false;
    bool has_news = false;

    (void)roster;
    knot->judged_ms = now_ms;
    if (survey->paused)
        knot->paused_ms = now_ms;
    if (survey->paused && !survey->sheltered)
        knot->unsettled_ms = now_ms;
    if (knot->found) {
        knot->found = !knot->released;
        opinion.presence = knot->found ? FAULT_PRESENT : FAULT_ABSENT;
        return opinion;
    }
    for (const struct holding *each = knot->holdings; each;
         each = each->hh.next) {
        has_news |= !rankset_equal(&each->ripe, &each->cleared);
        has_young |= each->young.range_count > 0;
    }
    if (!has_news)
        knot->calm_ms = now_ms;
    /* The young may be the rest of a knot. A world that is blocked all over is
     * the detector's. */
    if (has_news && has_run(knot, now_ms) &&
        (!has_young || now_ms - knot->calm_ms >= blocked_after_ms) &&
        now_ms - knot->examined_ms >= patience_ms(knot) &&
        !(survey->blocked &&
          survey->observed.blocked_ms >= blocked_after_ms / 2))
        opinion.presence = FAULT_PRESENT;
    /* After the daemon's restart, an open incident awaits an examination. */
    else if (knot->examined_ms == LONG_AGO &&
             (has_news || has_young || !knot->holdings ||
              now_ms - knot->unsettled_ms <= blocked_after_ms))
        opinion.presence = FAULT_UNSURE;
    return opinion;
}

static json_t *diagnose_part(void *state, const struct evidence *evidence,
                             int64_t apart_ms)
{
    struct knot *knot = state;
    struct rankset stuck = {0};
    json_t *incident = waitfor_diagnose_part(
        evidence, MAX(apart_ms, knot->config->blocked_after_ms), &stuck);

    for (struct holding *each = knot->holdings; each; each = each->hh.next) {
        /* Slow rounds ask for more than the ripe ranks can show yet. */
        if (apart_ms <= patience_ms(knot))
            assign(&each->cleared, &each->ripe);
        assign(&each->stuck, &each->node->ranks);
        keep_only(&each->stuck, &stuck);
    }
    rankset_clear(&stuck);
    knot->found = incident != NULL;
    knot->released = false;
    knot->examined_ms = knot->judged_ms;
    knot->setbacks = incident ? 0 : knot->setbacks + 1;
    return incident;
}

const struct concern knot_concern = {
    .grows_into_hang = true,
    .kinds = (const char *const[]){"deadlock", "collective_mismatch", NULL},
    .create = create,
    .destroy = destroy,
    .take = take,
    .judge = judge,
    .diagnose = diagnose_part,
};
