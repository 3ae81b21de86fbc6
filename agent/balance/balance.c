#include "agent/balance/balance.h"

#include <math.h>
#include <stdlib.h>

#include "agent/balance/gauge.h"
#include "agent/balance/loads.h"
#include "common/base/clock.h"
#include "common/verdict/imbalance.h"

enum {
    /* In each span of imbalance_memory_ms(). */
    REPORTS = 8,
    RANK_TICKS = 28,
    NODE_TICKS = 300,
    /* In each interval. */
    MIN_TICKS = 2,
    MAX_TICKS = GAUGE_MAX_TICKS - 3,
    MIN_SAMPLED = 2,
    MAX_SAMPLED = 8,
};

struct watched {
    struct rank *rank;
    pid_t pid;
    struct gauge gauge;
    bool chosen;
};

struct balance {
    struct watched *ranks; /* as in the roster */
    size_t count;
    size_t next; /* in turn to be sampled */
    int64_t aged_ms;
    int64_t report_ms;
};

static void *create(const struct scene *scene)
{
    struct balance *balance = xcalloc(1, sizeof(*balance));

    (void)scene;
    balance->aged_ms = clock_now_ms();
    return balance;
}

static void stop_all(struct balance *balance)
{
    for (size_t i = 0; i < balance->count; i++)
        gauge_stop(&balance->ranks[i].gauge);
}

static void destroy(void *state)
{
    struct balance *balance = state;

    stop_all(balance);
    free(balance->ranks);
    free(balance);
}

static bool is_live(const struct watched *watched)
{
    return watched->rank->program && !rank_is_stopped(watched->rank);
}

static void follow(struct balance *balance, const struct roster *roster,
                   double fading)
{
    if (balance->count != roster->count) {
        stop_all(balance);
        free(balance->ranks);
        balance->count = roster->count;
        balance->ranks = xcalloc(roster->count, sizeof(*balance->ranks));
    }
    for (size_t i = 0; i < balance->count; i++) {
        struct watched *watched = &balance->ranks[i];
        struct rank *rank = roster->ranks[i];

        watched->rank = rank;
        if (watched->pid != rank->process.pid || !is_live(watched)) {
            gauge_stop(&watched->gauge);
            watched->pid = rank->process.pid;
            watched->gauge = (struct gauge){0};
        }
        watched->gauge.sheet.rank = rank->number;
        timesheet_age(&watched->gauge.sheet, fading);
    }
}

static bool may_choose(const struct watched *watched)
{
    return is_live(watched) && !watched->chosen &&
           timesheet_needs_samples(&watched->gauge.sheet);
}

static struct watched *next_in_turn(struct balance *balance)
{
    for (size_t i = 0; i < balance->count; i++) {
        struct watched *watched =
            &balance->ranks[balance->next++ % balance->count];

        if (may_choose(watched))
            return watched;
    }
    return NULL;
}

/* The rank that may well be the busiest, for all that is known. */
static struct watched *next_suspect(struct balance *balance)
{
    struct watched *suspect = NULL;
    double most = -1;

    for (size_t i = 0; i < balance->count; i++) {
        struct watched *watched = &balance->ranks[i];
        struct estimate estimate = timesheet_estimate(&watched->gauge.sheet);
        /* More than this, and the many that were seen once would crowd out the
         * one that is always busy. */
        double hope = estimate.own + estimate.deviation / 2;

        if (may_choose(watched) && hope > most) {
            most = hope;
            suspect = watched;
        }
    }
    return suspect;
}

/* Half of the samples go round, and half go to suspects. */
static void start_sampling(struct balance *balance, int64_t interval_ms,
                           int64_t memory_ms)
{
    double part = (double)interval_ms / (double)memory_ms;
    double ticks = fmin(fmax(ceil(RANK_TICKS * part), MIN_TICKS), MAX_TICKS);
    size_t sampled = (size_t)fmin(
        fmax(ceil(NODE_TICKS * part / ticks), MIN_SAMPLED), MAX_SAMPLED);

    for (size_t i = 0; i < sampled; i++) {
        struct watched *watched =
            i % 2 ? next_suspect(balance) : next_in_turn(balance);

        if (!watched)
            break;
        watched->chosen = true;
        if (!watched->gauge.read_ms)
            gauge_read(&watched->gauge, watched->rank);
        gauge_start(&watched->gauge, (unsigned)ticks, interval_ms);
    }
}

static void measure(struct balance *balance, struct lens *lens, bool reporting)
{
    for (size_t i = 0; i < balance->count; i++) {
        struct watched *watched = &balance->ranks[i];
        bool counted = reporting && watched->rank->tap.found;

        if (is_live(watched) && (watched->chosen || counted)) {
            gauge_read(&watched->gauge, watched->rank);
            gauge_collect(&watched->gauge, watched->rank, lens);
        }
        watched->chosen = false;
    }
}

static void add_loads(struct balance *balance, Pb__Report *report,
                      struct arena *arena)
{
    struct timesheet **sheets = NULL;
    size_t count = 0;

    for (size_t i = 0; i < balance->count; i++) {
        if (is_live(&balance->ranks[i]))
            ARENA_APPEND(arena, sheets, count, &balance->ranks[i].gauge.sheet);
    }
    loads_report(sheets, count, report, arena);
}

static void add_to_report(void *state, const struct scene *scene,
                          Pb__Report *report, struct arena *arena)
{
    const struct config *config = scene->setup->config;
    int64_t memory_ms = imbalance_memory_ms(&config->detect);
    struct balance *balance = state;
    int64_t now_ms = clock_now_ms();
    bool reporting = now_ms >= balance->report_ms;

    if (report->has_round || report->size < 2)
        return;
    follow(balance, scene->roster,
           exp((double)(balance->aged_ms - now_ms) / (double)memory_ms));
    balance->aged_ms = now_ms;
    if (scene->last || report->pause != PB__PAUSE__NONE || report->starting ||
        report->still_ms > (uint64_t)memory_ms) {
        stop_all(balance);
        return;
    }
    measure(balance, scene->lens, reporting);
    if (reporting) {
        add_loads(balance, report, arena);
        balance->report_ms = now_ms + memory_ms / REPORTS;
    }
    if (scene->lens->means.samples)
        start_sampling(balance, config->agent.interval_ms, memory_ms);
}

const struct sense balance_sense = {create, destroy, add_to_report};
