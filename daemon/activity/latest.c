#include "daemon/activity/latest.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/text.h"

/* An agent may measure the network this seldom. */
#define MAX_SPAN_MS 600000

static const enum state states[] = {
    [PB__STATE__UNSEEN] = STATE_UNSEEN,
    [PB__STATE__WAITING] = STATE_WAITING,
    [PB__STATE__POLLING] = STATE_POLLING,
    [PB__STATE__COMPUTING] = STATE_COMPUTING,
    [PB__STATE__IO] = STATE_IO,
    [PB__STATE__SLEEPING] = STATE_SLEEPING,
    [PB__STATE__STOPPED] = STATE_STOPPED,
    [PB__STATE__GONE] = STATE_GONE,
};

void latest_clear(struct latest *latest)
{
    free(latest->spans);
    *latest = (struct latest){0};
}

static void add_spans(struct latest *latest, const struct rankset *ranks,
                      enum state state)
{
    if (ranks->range_count == 0)
        return;
    latest->spans =
        xreallocarray(latest->spans, latest->span_count + ranks->range_count,
                      sizeof(*latest->spans));
    for (size_t i = 0; i < ranks->range_count; i++)
        latest->spans[latest->span_count++] =
            (struct span){ranks->ranges[i], state};
}

/* A node's ranks that have no state yet. Mostly all get the same one, and then
 * nothing is parsed or copied. */
struct remainder {
    const struct rankset *ranks; /* the node's, until they are own */
    struct rankset own;
};

/* Gives state to those of rest that text names, and takes them out of it. */
static void settle(struct latest *latest, const struct node *node,
                   struct remainder *rest, const char *text, enum state state)
{
    struct rankset ranks = {0};

    if (text_equal(text, node->ranks_text)) {
        add_spans(latest, rest->ranks, state);
        rankset_clear(&rest->own);
        rest->ranks = &rest->own;
        return;
    }
    if (rest->ranks != &rest->own)
        rankset_add_set(&rest->own, rest->ranks);
    rest->ranks = &rest->own;
    rankset_add_text(&ranks, text);
    rankset_keep_set(&ranks, &rest->own);
    rankset_remove_set(&rest->own, &ranks);
    add_spans(latest, &ranks, state);
    rankset_clear(&ranks);
}

/* The few ranks that an agent glances at while they advance are no different
 * from the others, and must not stand out. */
static void take_states(struct latest *latest, const struct node *node,
                        const Pb__Report *report, bool advances)
{
    struct remainder rest = {.ranks = &node->ranks};

    latest->span_count = 0;
    for (size_t i = 0; i < MIN(report->n_states, COUNT_OF(states)); i++) {
        size_t told = report->states[i]->state;
        enum state state =
            told < COUNT_OF(states) ? states[told] : STATE_UNSEEN;

        if (state == STATE_STOPPED || state == STATE_GONE ||
            (!advances && state != STATE_UNSEEN))
            settle(latest, node, &rest, report->states[i]->ranks, state);
    }
    if (report->calls && report->calls->held_ranks)
        settle(latest, node, &rest, report->calls->held_ranks, STATE_WAITING);
    add_spans(latest, rest.ranks, advances ? STATE_ADVANCING : STATE_STILL);
    rankset_clear(&rest.own);
}

static void gather(struct gathered *flow, uint64_t amount, uint64_t span_ms,
                   int64_t stale_at_ms)
{
    flow->amount += (float)amount;
    flow->span_ms += (float)span_ms;
    flow->expires_ms = stale_at_ms;
    /* That nothing moved before a rare reading says little of the time after.
     */
    if (amount > 0)
        flow->expires_ms += 2 * (int64_t)MIN(span_ms, MAX_SPAN_MS);
}

static void take_flows(struct latest *latest, const Pb__Report *report,
                       int64_t stale_at_ms)
{
    const Pb__Flow *const told[FLOW_COUNT] = {
        [FLOW_CALLS] = report->call_flow,
        [FLOW_READ] = report->read_flow,
        [FLOW_WRITTEN] = report->written_flow,
        [FLOW_NETWORK] = report->network_flow,
    };

    for (enum flow flow = 0; flow < FLOW_COUNT; flow++) {
        if (told[flow])
            gather(&latest->flows[flow], told[flow]->amount,
                   told[flow]->span_ms, stale_at_ms);
    }
}

/* For a report that follows the last one. */
static void take_counts(struct latest *latest, const Pb__Report *report,
                        uint64_t span_ms, int64_t stale_at_ms)
{
    const Pb__Steps *steps = report->steps;
    uint64_t before = MIN(latest->counters.progress, report->progress);

    gather(&latest->flows[FLOW_SIGNS], report->progress - before, span_ms,
           stale_at_ms);
    /* An application may number each stage's steps afresh. */
    if (latest->has_step && steps && steps->has_step &&
        steps->step >= latest->step)
        gather(&latest->flows[FLOW_STEPS],
               (uint64_t)steps->step - (uint64_t)latest->step, span_ms,
               stale_at_ms);
}

void latest_take(struct latest *latest, const struct roster *roster,
                 const struct node *node, const Pb__Report *report)
{
    bool follows = latest->counters.sequence > 0 &&
                   latest->counters.incarnation == report->incarnation;
    int64_t stale_at_ms = node->received_ms + roster->stale_after_ms;
    bool moved = report->progress > (follows ? latest->counters.progress : 0) &&
                 node->ages.still_ms < roster->stale_after_ms;
    bool scouts = (node->states & STATE_BIT(UNSEEN)) &&
                  node->ages.quiet_ms < roster->stale_after_ms;

    if (follows && report->sequence <= latest->counters.sequence)
        return;
    take_states(latest, node, report, moved || scouts);
    take_flows(latest, report, stale_at_ms);
    if (follows)
        take_counts(latest, report,
                    (uint64_t)MAX(node->received_ms - latest->received_ms, 0),
                    stale_at_ms);
    latest->counters = node->counters;
    latest->received_ms = node->received_ms;
    latest->has_step = report->steps && report->steps->has_step;
    latest->step = latest->has_step ? report->steps->step : 0;
}

float latest_rate(struct latest *latest, enum flow flow, int64_t now_ms)
{
    struct gathered *it = &latest->flows[flow];

    if (it->span_ms > 0) {
        it->rate = it->amount * 1000 / it->span_ms;
        it->amount = it->span_ms = 0;
        it->known = true;
    }
    return it->known && now_ms <= it->expires_ms ? it->rate : NAN;
}
