#include "daemon/detect/roster.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/phase.h"
#include "common/wire/codec.h"

#define MAX_AGE_MS (UINT64_C(1) << 40)

/* What a report's rank sets say. */
struct ranks_read {
    bool changed;
    struct rankset ranks; /* if they have */
    unsigned states;
    uint64_t hash;
};

void roster_init(struct roster *roster, int64_t stale_after_ms)
{
    *roster = (struct roster){.stale_after_ms = stale_after_ms,
                              .paused_ms = LONG_AGO,
                              .sheltered_ms = LONG_AGO};
}

void roster_clear(struct roster *roster)
{
    struct node *node = roster->nodes;

    HASH_CLEAR(hh, roster->nodes);
    while (node) {
        struct node *next = node->hh.next;

        arena_destroy(node->answers.arena);
        arena_destroy(node->steps_arena);
        rankset_clear(&node->ranks);
        free(node->ranks_text);
        free(node->name);
        free(node);
        node = next;
    }
    rankset_clear(&roster->seen);
    stackpool_clear(&roster->stacks);
}

bool roster_is_stale(const struct roster *roster, const struct node *node,
                     int64_t now_ms)
{
    return !node->ended && now_ms - node->received_ms > roster->stale_after_ms;
}

/* Whether the node has live ranks, and all of them are stopped. */
static bool is_halted(const struct node *node)
{
    return (node->states & ~STATE_BIT(GONE)) == STATE_BIT(STOPPED);
}

bool roster_is_sheltered(const struct node *node)
{
    return node->steps && !node->ended && phase_shelters(node->steps->phase);
}

static bool within(const struct rankset *set, uint32_t size)
{
    return set->range_count == 0 ||
           set->ranges[set->range_count - 1].last < size;
}

/* node may be NULL. The caller clears read->ranks, also after a failure. Text
 * that is known is not parsed again: scattered ranks make it long. */
static int read_ranks(const struct node *node, const Pb__Report *report,
                      struct ranks_read *read)
{
    const struct rankset *ranks = &read->ranks;
    struct rankset listed = {0};
    bool lists_all = report->n_states == 1 &&
                     text_equal(report->states[0]->ranks, report->ranks);
    int rc = -1;

    if (node && text_equal(node->ranks_text, report->ranks))
        ranks = &node->ranks;
    else
        read->changed = true;
    if (report->size > RANKSET_MAX_RANK + 1 ||
        (read->changed && rankset_add_text(&read->ranks, report->ranks) < 0) ||
        !within(ranks, report->size))
        goto out;
    read->hash = !!report->has_blocked_ms + 2 * !!report->has_io_ms;
    for (size_t i = 0; i < report->n_states; i++) {
        const Pb__StateRanks *entry = report->states[i];

        if (!lists_all && rankset_add_text(&listed, entry->ranks) < 0)
            goto out;
        if (*entry->ranks == '\0')
            continue;
        read->states |= 1U << entry->state;
        read->hash +=
            hash_text(hash_number(HASH_START, entry->state), entry->ranks);
    }
    if (!lists_all && !rankset_equal(&listed, ranks))
        read->states |= STATE_BIT(UNSEEN);
    if (report->ended)
        read->states = STATE_BIT(GONE);
    rc = 0;
out:
    rankset_clear(&listed);
    return rc;
}

/* The counters that report follows on from, or NULL if it is the first. */
static const struct counters *find_counters(const struct node *node,
                                            const Pb__Report *report)
{
    if (node->counters.incarnation == report->incarnation)
        return &node->counters;
    for (size_t i = 0; i < node->past_count; i++) {
        if (node->past[i].incarnation == report->incarnation)
            return &node->past[i];
    }
    return NULL;
}

/* Incarnations have no order, so a late report of a dead one can supersede the
 * living one. That one gets its place back once the other has gone stale. */
static bool is_outdated(const struct roster *roster, const struct node *node,
                        const struct counters *before, const Pb__Report *report,
                        int64_t now_ms)
{
    if (report->sequence <= before->sequence)
        return true;
    return before != &node->counters && !roster_is_stale(roster, node, now_ms);
}

static void supersede(struct node *node)
{
    memmove(node->past + 1, node->past,
            sizeof(node->past) - sizeof(node->past[0]));
    node->past[0] = node->counters;
    node->past_count = MIN(node->past_count + 1, COUNT_OF(node->past));
}

static struct node *add_node(struct roster *roster, const char *name)
{
    struct node *node = xcalloc(1, sizeof(*node));

    node->name = xstrdup(name);
    node->halted_ms = LONG_AGO;
    HASH_ADD_KEYPTR(hh, roster->nodes, node->name, strlen(name), node);
    return node;
}

static int64_t age(uint64_t ms)
{
    return (int64_t)MIN(ms, MAX_AGE_MS);
}

static struct ages read_ages(const Pb__Report *report)
{
    int64_t data_ms = report->has_data_ms ? age(report->data_ms) : FOREVER;
    struct ages ages = {
        .quiet_ms = MIN(age(report->still_ms), data_ms),
        .still_ms = age(report->still_ms),
        .io_ms = report->has_io_ms ? age(report->io_ms) : LONG_AGO,
    };

    if (report->has_blocked_ms)
        ages.blocked_ms = MIN(age(report->blocked_ms), data_ms);
    /* Traffic may be another's, so it never holds off a suspicion. */
    if (report->has_network_ms)
        ages.blocked_ms = MIN(ages.blocked_ms, age(report->network_ms));
    ages.idle_ms = MIN(age(report->idle_ms), ages.quiet_ms);
    return ages;
}

/* A pause may have lasted until just before the first report without it. */
static void note_pauses(struct roster *roster, struct node *node,
                        int64_t now_ms)
{
    if (node->paused)
        roster->paused_ms = now_ms;
    if (is_halted(node))
        node->halted_ms = now_ms;
    if (roster_is_sheltered(node))
        roster->sheltered_ms = now_ms;
}

static void keep_steps(struct node *node, const Pb__Report *report)
{
    const Pb__Steps *steps = report->steps;
    bool follows =
        node->steps && node->counters.incarnation == report->incarnation;

    node->stepped =
        steps && steps->advances > (follows ? node->steps->advances : 0);
    arena_destroy(node->steps_arena);
    node->steps_arena = steps ? arena_create() : NULL;
    node->steps = steps ? codec_copy(node->steps_arena, &steps->base) : NULL;
}

static void update(struct roster *roster, struct node *node,
                   const Pb__Report *report, const struct ranks_read *read)
{
    keep_steps(node, report);
    node->counters = (struct counters){report->incarnation, report->sequence,
                                       report->progress, report->watch,
                                       report->has_blocked_ms};
    node->ages = read_ages(report);
    node->states = read->states;
    node->unsampled = report->rung == PB__RUNG__PROC || report->unsampled;
    /* There an answer sees more than other reports. That is no change. */
    if (!report->has_round || !node->unsampled)
        node->states_hash = read->hash;
    node->rung = report->rung;
    node->paused = report->pause != PB__PAUSE__NONE && !report->ended;
    node->starting = report->starting && !report->ended;
    node->ended = report->ended;
    if (read->changed) {
        free(node->ranks_text);
        node->ranks_text = xstrdup(report->ranks);
        rankset_clear(&node->ranks);
        rankset_add_set(&node->ranks, &read->ranks);
        roster->seen_outdated = true;
    }
    roster->size = MAX(roster->size, report->size);
    roster->uses_mpi |= report->uses_mpi != 0;
    roster->has_steps |= node->steps != NULL;
    roster->elsewhere |= report->elsewhere != 0;
}

struct node *roster_take(struct roster *roster, const char *name,
                         const Pb__Report *report, int64_t now_ms,
                         int64_t *moved_ms)
{
    const struct counters *before = NULL;
    struct ranks_read read = {0};
    struct node *node;

    *moved_ms = LONG_AGO;
    HASH_FIND_STR(roster->nodes, name, node);
    if (node)
        before = find_counters(node, report);
    if ((before && is_outdated(roster, node, before, report, now_ms)) ||
        (!node && HASH_COUNT(roster->nodes) >= ROSTER_MAX_NODES) ||
        read_ranks(node, report, &read) < 0) {
        rankset_clear(&read.ranks);
        return NULL;
    }
    if (report->progress > (before ? before->progress : 0))
        *moved_ms = now_ms - age(report->still_ms);
    if (!node)
        node = add_node(roster, name);
    else if (before != &node->counters)
        supersede(node);
    note_pauses(roster, node, now_ms);
    update(roster, node, report, &read);
    note_pauses(roster, node, now_ms);
    node->received_ms = now_ms;
    rankset_clear(&read.ranks);
    return node;
}

void roster_expect(struct roster *roster, const char *name, int64_t now_ms)
{
    struct node *node;

    HASH_FIND_STR(roster->nodes, name, node);
    if (node || HASH_COUNT(roster->nodes) >= ROSTER_MAX_NODES)
        return;
    node = add_node(roster, name);
    node->received_ms = now_ms - roster->stale_after_ms - 1;
    roster->awake_ms = now_ms;
}

void roster_end_node(struct roster *roster, const char *name, int64_t now_ms)
{
    struct node *node;

    HASH_FIND_STR(roster->nodes, name, node);
    if (!node || !roster_is_stale(roster, node, now_ms))
        return;
    node->ended = true;
    node->paused = node->starting = false;
    node->states = STATE_BIT(GONE);
    node->ages = (struct ages){.io_ms = LONG_AGO};
    node->received_ms = now_ms;
}

int64_t roster_silence_ms(const struct roster *roster, const struct node *node,
                          int64_t now_ms)
{
    return roster_is_stale(roster, node, now_ms)
               ? now_ms - MAX(node->received_ms, roster->awake_ms)
               : 0;
}

const struct rankset *roster_seen(struct roster *roster)
{
    if (roster->seen_outdated) {
        struct rankpile pile = {0};

        ROSTER_FOREACH (roster, node)
            rankpile_add(&pile, &node->ranks);
        rankset_clear(&roster->seen);
        rankset_add_pile(&roster->seen, &pile);
        rankpile_clear(&pile);
        roster->seen_outdated = false;
    }
    return &roster->seen;
}

bool roster_covers_world(struct roster *roster)
{
    const struct rankset *seen = roster_seen(roster);

    return seen->range_count == 1 && rankset_count(seen) == roster->size;
}
