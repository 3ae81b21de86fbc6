/* From noisy samples of simulated ranks, through loads, to an imbalance. */
#include "agent/balance/loads.h"
#include "common/verdict/imbalance.h"
#include "tests/sim/dice.h"
#include "tests/unit/unit.h"

enum {
    TRIALS = 200,
    MAX_RANKS = 128,
    MAX_NODES = 4
};
enum {
    SOLVE = 1,
    DISPATCH,
    ALLREDUCE,
    RECEIVE,
    MASTER_RECEIVE
};

/* Ranks up to last, in percent. */
struct kind {
    uint32_t last;
    int run;     /* of the time; the rest is spent waiting for a CPU */
    int outside; /* of that */
    uint32_t work;
    uint32_t call;
};

struct job {
    struct kind kinds[3];
    uint32_t per_node;
    int ticks;
    bool counted;
};

static void simulate(struct timesheet *sheet, const struct job *job,
                     struct dice *dice)
{
    const struct kind *kind = job->kinds;

    while (sheet->rank > kind->last)
        kind++;
    sheet->span = 100;
    sheet->run = kind->run;
    sheet->queued = 100 - kind->run;
    sheet->counted_span = job->counted ? 100 : 0;
    sheet->counted_inside = 100 - kind->outside;
    sheet->ticks = job->ticks / TIMESHEET_TICK_WORTH;
    for (int i = 0; i < (job->ticks ? job->ticks : 12); i++) {
        bool outside = dice_percent(dice, kind->outside);

        sheet->ticks_outside += (outside && job->ticks) / TIMESHEET_TICK_WORTH;
        timesheet_add_spot(sheet, outside ? kind->work : kind->call,
                           outside                   ? PB__PURSUIT__WORKS
                           : kind->call == ALLREDUCE ? PB__PURSUIT__AWAITS_GROUP
                                                     : PB__PURSUIT__AWAITS_PEER,
                           NULL);
    }
}

static struct imbalance weigh(const struct job *job, struct dice *dice,
                              struct arena *arena)
{
    Pb__Report report = PB__REPORT__INIT;
    struct timesheet *sheets[MAX_RANKS];
    const struct load *loads[8 * MAX_NODES];
    struct imbalance imbalance;
    uint32_t size = 0;

    for (size_t i = 0; i < COUNT_OF(job->kinds) && job->kinds[i].run; i++)
        size = job->kinds[i].last + 1;
    for (uint32_t first = 0; first < size; first += job->per_node) {
        for (uint32_t i = 0; i < job->per_node; i++) {
            sheets[i] = arena_alloc(arena, 1, sizeof(*sheets[i]));
            sheets[i]->rank = first + i;
            simulate(sheets[i], job, dice);
        }
        loads_report(sheets, job->per_node, &report, arena);
    }
    for (size_t i = 0; i < report.n_loads; i++) {
        struct load *load = arena_alloc(arena, 1, sizeof(*load));

        assert_true(imbalance_read_load(load, report.loads[i]));
        load->ranks = rankset_move(&load->ranks, arena);
        loads[i] = load;
    }
    imbalance = imbalance_weigh(loads, report.n_loads);
    imbalance.ranks = rankset_move(&imbalance.ranks, arena);
    return imbalance;
}

/* The percentage of trials with a clear imbalance, of just these ranks unless
 * they are NULL. */
static int clear_percent(struct job job, const char *ranks)
{
    struct arena *arena = arena_create();
    struct rankset wanted = {0};
    struct dice dice = {1};
    double cost = 0;
    int clear = 0;

    assert_int_equal(rankset_add_text(&wanted, ranks ? ranks : ""), 0);
    for (int i = 0; i < TRIALS; i++) {
        struct imbalance found = weigh(&job, &dice, arena);

        if (found.clear && (!ranks || rankset_equal(&found.ranks, &wanted))) {
            clear++;
            cost += found.cost;
        }
    }
    if (ranks && clear > 0)
        assert_in_range((int)(100 * cost / clear), 44, 56);
    rankset_clear(&wanted);
    arena_destroy(arena);
    return 100 * clear / TRIALS;
}

static void a_rank_that_takes_twice_as_long(UNUSED void **state)
{
    static const uint32_t sizes[] = {2, 4, 8};

    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        uint32_t size = sizes[i / 2];
        uint32_t call = i % 2 ? ALLREDUCE : RECEIVE;
        struct job job = {
            {{0, 100, 99, SOLVE, call}, {size - 1, 100, 50, SOLVE, call}},
            size,
            42,
            false};

        assert_in_range(clear_percent(job, "0"), 85, 100);
        job.ticks = 0;
        job.counted = true;
        assert_in_range(clear_percent(job, "0"), 98, 100);
    }
}

static void the_same_on_shared_cpus(UNUSED void **state)
{
    struct job job = {
        {{0, 25, 99, SOLVE, ALLREDUCE}, {7, 25, 50, SOLVE, ALLREDUCE}},
        8,
        42,
        false};

    assert_in_range(clear_percent(job, "0"), 80, 100);
    /* Counters alone cannot tell. */
    job.ticks = 0;
    job.counted = true;
    assert_int_equal(clear_percent(job, NULL), 0);
}

static void a_whole_node_from_few_samples_a_rank(UNUSED void **state)
{
    struct job job = {{{127, 100, 50, SOLVE, ALLREDUCE},
                       {255, 100, 99, SOLVE, ALLREDUCE},
                       {511, 100, 50, SOLVE, ALLREDUCE}},
                      128,
                      2,
                      false};

    assert_int_equal(clear_percent(job, "128-255"), 100);
}

/* A verdict takes a clear imbalance of the same ranks for half of the time. */
static void chance_is_seldom_clear(UNUSED void **state)
{
    static const int ticks[] = {1, 2, 8, 16, 42};
    static const uint32_t sizes[] = {2, 8, 128};

    for (size_t t = 0; t < COUNT_OF(ticks); t++) {
        for (size_t s = 0; s < COUNT_OF(sizes); s++) {
            struct job job = {{{sizes[s] - 1, 100, 50, SOLVE, ALLREDUCE}},
                              sizes[s],
                              ticks[t],
                              false};

            if (sizes[s] * ticks[t] <= 450)
                assert_in_range(clear_percent(job, NULL), 0, 10);
        }
    }
}

static void other_imbalances_are_none(UNUSED void **state)
{
    static const struct kind cases[][3] = {
        /* A small one. */
        {{0, 100, 99, SOLVE, ALLREDUCE}, {7, 100, 85, SOLVE, ALLREDUCE}},
        /* Equal work, and one rank shares its CPU. */
        {{0, 50, 99, SOLVE, ALLREDUCE}, {7, 100, 50, SOLVE, ALLREDUCE}},
        /* Steps of equal length, and one rank has a CPU to itself. */
        {{0, 100, 95, SOLVE, ALLREDUCE}, {7, 30, 95, SOLVE, ALLREDUCE}},
        /* A busy master, with idle workers and with half-idle ones. */
        {{0, 100, 99, DISPATCH, MASTER_RECEIVE}, {7, 100, 1, SOLVE, RECEIVE}},
        {{0, 100, 99, DISPATCH, MASTER_RECEIVE}, {7, 100, 50, SOLVE, RECEIVE}},
        /* A waiting master, with busy workers and with a favourite one. */
        {{0, 100, 5, DISPATCH, MASTER_RECEIVE}, {7, 100, 99, SOLVE, RECEIVE}},
        {{0, 100, 30, DISPATCH, MASTER_RECEIVE},
         {1, 100, 99, SOLVE, RECEIVE},
         {7, 100, 40, SOLVE, RECEIVE}},
        /* A rank for I/O, beside ranks that communicate much. */
        {{0, 100, 99, DISPATCH, MASTER_RECEIVE},
         {7, 100, 50, SOLVE, ALLREDUCE}},
        /* Rank 0 alone works, between collectives. */
        {{0, 100, 99, SOLVE, ALLREDUCE}, {7, 100, 0, SOLVE, ALLREDUCE}},
    };

    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const struct kind *kinds = cases[i / 2];
        struct job job = {{kinds[0], kinds[1], kinds[2]}, 8, 42, i % 2};
        int percent = clear_percent(job, NULL);

        if (percent > 2)
            fail_msg("case %zu is clear in %d%% of trials", i / 2, percent);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rank_that_takes_twice_as_long),
        cmocka_unit_test(the_same_on_shared_cpus),
        cmocka_unit_test(a_whole_node_from_few_samples_a_rank),
        cmocka_unit_test(chance_is_seldom_clear),
        cmocka_unit_test(other_imbalances_are_none),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
