#include "daemon/detect/rounds.h"

#include <sys/param.h>

#include "common/wire/codec.h"

/* An agent answers each request, so a slow one is asked ever less often. */
#define FIRST_RESEND_MS 1000
#define MAX_RESEND_MS 4000
#define MAX_ASKED 9
/* A large world's answers take a while to read, and more would add to that. */
#define ANSWERS_READ_PER_MS 4

static void forget_seconds(struct roster *roster)
{
    ROSTER_FOREACH (roster, node) {
        struct answers *answers = &node->answers;

        arena_destroy(answers->arena);
        answers->arena = NULL;
        answers->second = NULL;
        answers->asked = 0;
        answers->ask_again_ms = LONG_AGO;
    }
    stackpool_clear(&roster->stacks);
}

void rounds_begin_first(struct rounds *rounds, struct roster *roster,
                        int64_t now_ms)
{
    forget_seconds(roster);
    ROSTER_FOREACH (roster, node)
        node->answers.has_first = false;
    rounds->stage = ROUNDS_FIRST;
    rounds->number++;
    rounds->first_ms = now_ms;
}

void rounds_begin_second(struct rounds *rounds, struct roster *roster)
{
    forget_seconds(roster);
    rounds->stage = ROUNDS_SECOND;
    rounds->number++;
}

void rounds_end(struct rounds *rounds, struct roster *roster)
{
    if (rounds->stage == ROUNDS_IDLE)
        return;
    forget_seconds(roster);
    rounds->stage = ROUNDS_IDLE;
}

/* Whether the answer has a stack, or a reason for none, for each rank. */
static bool shows_every_rank(const Pb__Report *answer,
                             const struct rankset *ranks)
{
    struct rankset shown = {0};
    bool all = true;

    for (size_t i = 0; all && i < answer->n_groups; i++)
        all = answer->groups[i]->state != PB__STATE__UNSEEN &&
              rankset_add_text(&shown, answer->groups[i]->ranks) == 0;
    all = all && rankset_equal(&shown, ranks);
    rankset_clear(&shown);
    return all;
}

void rounds_take(const struct rounds *rounds, struct roster *roster,
                 struct node *node, const Pb__Report *report)
{
    struct answers *answers = &node->answers;

    if (!report->has_round || report->round != rounds->number)
        return;
    if (rounds->stage == ROUNDS_FIRST && !answers->has_first) {
        answers->has_first = true;
        answers->first = node->counters;
        answers->first_complete = shows_every_rank(report, &node->ranks);
    } else if (rounds->stage == ROUNDS_SECOND && !answers->second) {
        answers->arena = arena_create();
        answers->second =
            stackpool_copy(&roster->stacks, answers->arena, report);
    }
}

static bool is_given_up(const struct roster *roster, const struct node *node,
                        int64_t now_ms)
{
    return roster_is_stale(roster, node, now_ms) ||
           (node->answers.asked >= MAX_ASKED && !node->answers.second &&
            now_ms >= node->answers.ask_again_ms);
}

bool rounds_await(const struct rounds *rounds, const struct node *node)
{
    return (rounds->stage == ROUNDS_FIRST && !node->answers.has_first) ||
           (rounds->stage == ROUNDS_SECOND && !node->answers.second);
}

bool rounds_pursue(const struct rounds *rounds, struct roster *roster,
                   int64_t now_ms, rounds_ask_fn *ask, void *owner)
{
    bool complete = true;

    ROSTER_FOREACH (roster, node) {
        struct answers *answers = &node->answers;

        if (!rounds_await(rounds, node) || node->ended ||
            is_given_up(roster, node, now_ms))
            continue;
        complete = false;
        if (answers->asked > 0 && now_ms < answers->ask_again_ms)
            continue;
        answers->ask_again_ms =
            now_ms + MIN(FIRST_RESEND_MS << answers->asked, MAX_RESEND_MS) +
            HASH_COUNT(roster->nodes) / ANSWERS_READ_PER_MS;
        answers->asked++;
        ask(owner, node->name, rounds->number, rounds->gentle);
    }
    return complete;
}

/* Counters only rise, so the latest report vouches for the second answer. */
static enum rounds_proof prove_node(const struct node *node)
{
    const struct answers *answers = &node->answers;
    const struct counters *first = &answers->first;
    const struct counters *latest = &node->counters;

    if (!answers->has_first || !answers->second ||
        first->incarnation != latest->incarnation ||
        first->incarnation != answers->second->incarnation ||
        first->progress != latest->progress)
        return ROUNDS_NOTHING;
    if (first->watch != latest->watch || !first->blocked ||
        !answers->second->has_blocked_ms || answers->second->starved ||
        !answers->first_complete ||
        !shows_every_rank(answers->second, &node->ranks))
        return ROUNDS_STILL;
    return ROUNDS_BLOCKED;
}

enum rounds_proof rounds_prove(const struct roster *roster, int64_t now_ms)
{
    enum rounds_proof proof = ROUNDS_BLOCKED;
    bool answered = false;

    ROSTER_FOREACH (roster, node) {
        enum rounds_proof part = ROUNDS_STILL;

        if (node->ended)
            continue;
        if (!is_given_up(roster, node, now_ms)) {
            part = prove_node(node);
            answered = true;
        }
        proof = MIN(proof, part);
    }
    return answered ? proof : ROUNDS_NOTHING;
}

const Pb__Report *rounds_stand_in(const struct roster *roster,
                                  const struct node *node, struct arena *arena)
{
    Pb__Report *report = codec_new(arena, &pb__report__descriptor);
    Pb__Group *group = codec_new(arena, &pb__group__descriptor);

    group->state = node->ended ? PB__STATE__GONE : PB__STATE__UNSEEN;
    group->ranks = rankset_text(&node->ranks, arena);
    report->size = roster->size;
    report->ranks = group->ranks;
    report->rung = node->rung ? node->rung : PB__RUNG__TRIPWIRES;
    report->ended = node->ended;
    ARENA_APPEND(arena, report->groups, report->n_groups, group);
    return report;
}

struct evidence rounds_evidence(const struct roster *roster, int64_t now_ms,
                                int64_t lost_ms, struct arena *arena)
{
    struct node_evidence *nodes =
        arena_alloc(arena, HASH_COUNT(roster->nodes), sizeof(*nodes));
    struct evidence evidence = {.size = roster->size, .nodes = nodes};

    ROSTER_FOREACH (roster, node) {
        int64_t silence_ms = roster_silence_ms(roster, node, now_ms);

        if (node->ended || (silence_ms > 0 && silence_ms >= lost_ms))
            nodes[evidence.node_count++] = (struct node_evidence){
                node->name, rounds_stand_in(roster, node, arena), silence_ms};
        else if (node->answers.second && !is_given_up(roster, node, now_ms))
            nodes[evidence.node_count++] =
                (struct node_evidence){node->name, node->answers.second, 0};
    }
    return evidence;
}
