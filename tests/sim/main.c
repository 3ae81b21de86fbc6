/* Usage: simulation [SEED [JOBS]]
 *
 * Job N of a run uses the seed SEED + N, so "simulation THAT 1" repeats it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "tests/sim/trial.h"

#define DEFAULT_SEED 1
#define DEFAULT_JOBS 3000
#define MAX_SHOWN 10

struct totals {
    uint64_t failed;
    uint64_t confirmed;
    uint64_t suspected;
    int64_t worst_excess_ms; /* past the threshold, on a clean network */
};

static void run_job(uint64_t seed, struct totals *totals)
{
    struct dice dice = {seed};
    struct script script = script_invent(&dice);
    struct referee referee = trial_run(&script, &dice);

    totals->confirmed += referee.found && referee.confirmed;
    totals->suspected += referee.found && !referee.confirmed;
    if (referee.confirmed && !script.rough &&
        referee.hang->kind != PHASE_IO_STALL)
        totals->worst_excess_ms =
            MAX(totals->worst_excess_ms,
                referee.delay_ms - script.blocked_threshold_ms);
    if (referee.complaint.text[0] && ++totals->failed <= MAX_SHOWN)
        printf("seed %" PRIu64 " (%s, %d nodes): %s\n", seed,
               script.rough ? "rough" : "clean", script.node_count,
               referee.complaint.text);
}

int main(int argc, char **argv)
{
    struct totals totals = {0};
    uint64_t seed = DEFAULT_SEED;
    uint64_t jobs = DEFAULT_JOBS;

    if (argc > 3 || (argc > 1 && !text_to_number(argv[1], UINT64_MAX, &seed)) ||
        (argc > 2 && !text_to_number(argv[2], UINT32_MAX, &jobs))) {
        fputs("Usage: simulation [SEED [JOBS]]\n", stderr);
        return 2;
    }
    printf("seed %" PRIu64 ", %" PRIu64 " jobs\n", seed, jobs);
    fflush(stdout);
    for (uint64_t i = 0; i < jobs; i++)
        run_job(seed + i, &totals);
    printf("%" PRIu64 " hangs confirmed, %" PRIu64 " suspected, %" PRIu64
           " jobs misjudged\n"
           "latest confirmation on a clean network: threshold + %" PRId64
           " ms\n",
           totals.confirmed, totals.suspected, totals.failed,
           totals.worst_excess_ms);
    return totals.failed > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
