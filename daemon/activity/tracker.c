#include "daemon/activity/tracker.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/activity/latest.h"
#include "daemon/detect/survey.h"

struct source {
    const struct node *node;
    struct latest latest;
    UT_hash_handle hh;
};

struct tracker {
    struct chart *chart;
    struct roster *roster;
    struct source *sources; /* a hash table by node */
    int64_t origin_ms;      /* of tick 0 */
    int64_t reported_ms;
    bool has_news; /* since the last sample */
};

/* What holds for all of a world's nodes at one time. */
struct moment {
    int64_t now_ms;
    bool suspended;
    enum state missing; /* of ranks that no node has reported */
};

typedef void span_fn(void *owner, struct rank_range ranks, enum state state);

/* Which states each row holds. */
struct canvas {
    const struct chart *chart;
    uint64_t totals[STATE_COUNT];
    unsigned present[STRIP_MAX_ROWS];
    uint64_t covered[STRIP_MAX_ROWS];
};

struct tracker *tracker_create(struct chart *chart, struct roster *roster,
                               int64_t now_ms, int64_t wall_ms)
{
    struct tracker *tracker = xcalloc(1, sizeof(*tracker));

    /* So that a node's reports come in the middle of their columns. */
    if (chart->ticks == 0)
        chart_reset(chart, chart->size, wall_ms - CHART_TICK_MS / 2);
    tracker->chart = chart;
    tracker->roster = roster;
    /* The wall clock may have been set back. */
    tracker->origin_ms =
        now_ms - MAX(wall_ms - chart->start_ms,
                     ((int64_t)chart->ticks - 1) * CHART_TICK_MS);
    return tracker;
}

void tracker_destroy(struct tracker *tracker)
{
    struct source *source;

    if (!tracker)
        return;
    source = tracker->sources;
    HASH_CLEAR(hh, tracker->sources);
    while (source) {
        struct source *next = source->hh.next;

        latest_clear(&source->latest);
        free(source);
        source = next;
    }
    free(tracker);
}

void tracker_report(struct tracker *tracker, const char *name,
                    const Pb__Report *report)
{
    struct source *source;
    struct node *node;

    HASH_FIND_STR(tracker->roster->nodes, name, node);
    if (!node || node->counters.incarnation != report->incarnation ||
        node->counters.sequence != report->sequence)
        return;
    HASH_FIND_PTR(tracker->sources, &node, source);
    if (!source) {
        source = xcalloc(1, sizeof(*source));
        source->node = node;
        HASH_ADD_PTR(tracker->sources, node, source);
    }
    latest_take(&source->latest, tracker->roster, node, report);
    tracker->reported_ms = node->received_ms;
    tracker->has_news = true;
}

static struct moment moment_at(const struct tracker *tracker,
                               const struct survey *survey, int64_t now_ms)
{
    bool awaited =
        HASH_COUNT(tracker->roster->nodes) > HASH_COUNT(tracker->sources);

    return (struct moment){now_ms, survey->paused && !survey->sheltered,
                           awaited ? STATE_SILENT : STATE_UNSEEN};
}

static void each_span(const struct tracker *tracker,
                      const struct moment *moment, span_fn *visit, void *owner)
{
    for (const struct source *source = tracker->sources; source;
         source = source->hh.next) {
        const struct node *node = source->node;
        bool silent = roster_is_stale(tracker->roster, node, moment->now_ms);

        for (size_t i = 0; i < source->latest.span_count; i++) {
            struct span span = source->latest.spans[i];

            if (node->ended || span.state == STATE_GONE)
                span.state = STATE_GONE;
            else if (silent)
                span.state = STATE_SILENT;
            else if (moment->suspended)
                span.state = STATE_SUSPENDED;
            visit(owner, span.ranks, span.state);
        }
    }
}

static void count_span(void *owner, struct rank_range ranks, enum state state)
{
    struct canvas *canvas = owner;

    canvas->totals[state] += ranks.last - ranks.first + 1;
}

static void paint_span(void *owner, struct rank_range ranks, enum state state)
{
    struct canvas *canvas = owner;
    const struct chart *chart = canvas->chart;

    for (uint32_t row = chart_row_of(chart, ranks.first);
         ranks.first <= ranks.last && row < chart->whole.rows; row++) {
        uint32_t end = MIN(chart_first_rank(chart, row + 1), ranks.last + 1);

        canvas->present[row] |= 1U << state;
        canvas->covered[row] += end - ranks.first;
        ranks.first = end;
    }
}

static void sample_states(const struct tracker *tracker,
                          const struct moment *moment, uint8_t *states)
{
    const struct chart *chart = tracker->chart;
    struct canvas canvas = {.chart = chart};
    uint64_t total = 0;

    each_span(tracker, moment, count_span, &canvas);
    for (enum state state = 0; state < STATE_COUNT; state++)
        total += canvas.totals[state];
    if (total == chart->size && total == canvas.totals[STATE_ADVANCING]) {
        memset(states, STATE_ADVANCING, STRIP_MAX_ROWS);
        return;
    }
    canvas.totals[moment->missing] += chart->size - MIN(total, chart->size);
    each_span(tracker, moment, paint_span, &canvas);
    for (uint32_t row = 0; row < chart->whole.rows; row++) {
        if (canvas.covered[row] <
            chart_first_rank(chart, row + 1) - chart_first_rank(chart, row))
            canvas.present[row] |= 1U << moment->missing;
        states[row] = state_among(canvas.present[row], canvas.totals);
    }
}

/* Of the nodes that are heard from. They all take the same steps. */
static float world_rate(struct tracker *tracker, enum flow flow, int64_t now_ms)
{
    float total = NAN;

    for (struct source *each = tracker->sources; each; each = each->hh.next) {
        float rate = latest_rate(&each->latest, flow, now_ms);

        if (isnan(rate) ||
            roster_is_stale(tracker->roster, each->node, now_ms) ||
            (each->node->ended &&
             now_ms - each->node->received_ms > CHART_TICK_MS))
            continue;
        total = isnan(total) || flow == FLOW_STEPS ? fmaxf(total, rate)
                                                   : total + rate;
    }
    return total;
}

static void sample_rates(struct tracker *tracker, int64_t now_ms, float *rates)
{
    static const enum flow measures[MEASURE_COUNT] = {FLOW_SIGNS, FLOW_CALLS,
                                                      FLOW_STEPS};
    float progress[MEASURE_COUNT];

    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        progress[measure] = world_rate(tracker, measures[measure], now_ms);
        if (!isnan(progress[measure]))
            chart_raise_measure(tracker->chart, measure);
    }
    rates[RATE_PROGRESS] = progress[tracker->chart->measure];
    rates[RATE_READ] = world_rate(tracker, FLOW_READ, now_ms);
    rates[RATE_WRITTEN] = world_rate(tracker, FLOW_WRITTEN, now_ms);
    rates[RATE_NETWORK] = world_rate(tracker, FLOW_NETWORK, now_ms);
}

static void add_sample(struct tracker *tracker, const struct survey *survey,
                       int64_t now_ms, uint64_t tick)
{
    struct moment moment = moment_at(tracker, survey, now_ms);
    struct chart *chart = tracker->chart;
    uint64_t from = chart->ticks;
    struct instant sample = {0};

    if (chart->size != tracker->roster->size) {
        int64_t past_ms = (int64_t)tick * CHART_TICK_MS;

        chart_reset(chart, tracker->roster->size, chart->start_ms + past_ms);
        tracker->origin_ms += past_ms;
        from = tick = 0;
    }
    sample_states(tracker, &moment, sample.states);
    sample_rates(tracker, now_ms, sample.rates);
    /* A tick that comes a little late is no gap in what was heard. */
    if ((int64_t)(tick - from) * CHART_TICK_MS >
        tracker->roster->stale_after_ms)
        from = tick;
    for (; from <= tick; from++)
        chart_add(chart, from, &sample);
    tracker->has_news = false;
}

static int64_t tick_at(const struct tracker *tracker, int64_t time_ms)
{
    return (time_ms - tracker->origin_ms) / CHART_TICK_MS;
}

void tracker_flush(struct tracker *tracker)
{
    int64_t tick = tick_at(tracker, tracker->reported_ms);
    struct survey survey;

    if (!tracker->has_news)
        return;
    survey = survey_take(tracker->roster, tracker->reported_ms);
    add_sample(tracker, &survey, tracker->reported_ms,
               (uint64_t)MAX(tick, (int64_t)tracker->chart->ticks));
}

void tracker_tick(struct tracker *tracker, int64_t now_ms)
{
    int64_t ended_tick = tick_at(tracker, now_ms) - 1;
    struct survey survey;

    if (ended_tick < (int64_t)tracker->chart->ticks)
        return;
    survey = survey_take(tracker->roster, now_ms);
    if (survey.live_nodes + survey.stale_nodes > 0)
        add_sample(tracker, &survey, now_ms, (uint64_t)ended_tick);
    else
        tracker_flush(tracker);
}

static void pile_span(void *owner, struct rank_range ranks, enum state state)
{
    struct rankpile *piles = owner;

    rankpile_add(&piles[state], &(struct rankset){&ranks, 1, 1});
}

json_t *tracker_now(const struct tracker *tracker, int64_t now_ms)
{
    struct survey survey = survey_take(tracker->roster, now_ms);
    struct moment moment = moment_at(tracker, &survey, now_ms);
    struct rankpile piles[STATE_COUNT] = {0};
    struct rankset sets[STATE_COUNT] = {0};
    struct arena *arena = arena_create();
    json_t *now = xcheck(json_array());
    struct rankset rest = {0};

    each_span(tracker, &moment, pile_span, piles);
    rankset_add_range(&rest, 0, tracker->chart->size - 1);
    for (enum state state = STATE_COUNT; state-- > 0;) {
        rankset_add_pile(&sets[state], &piles[state]);
        rankpile_clear(&piles[state]);
        rankset_keep_set(&sets[state], &rest);
        rankset_remove_set(&rest, &sets[state]);
    }
    rankset_add_set(&sets[moment.missing], &rest);
    for (enum state state = STATE_COUNT; state-- > 0;) {
        const char letter[] = {state_letter(state), '\0'};

        if (sets[state].range_count > 0)
            json_array_append_new(now,
                                  json_pack("{ss ss}", "state", letter, "ranks",
                                            rankset_text(&sets[state], arena)));
        rankset_clear(&sets[state]);
    }
    rankset_clear(&rest);
    arena_destroy(arena);
    return now;
}
