#include "common/store/history/census.h"

#include <sys/param.h>

#include "common/store/history/sieve.h"

#define HOUR_MS 3600000.0

double census_core_hours(const struct run_incident *incident, int64_t live_ms)
{
    int64_t ended_ms = incident->run->ended_ms;
    double stalled_ms = (double)incident->stalled_ms;

    if (incident->lasting && incident->began_ms != RUN_UNKNOWN)
        stalled_ms = MAX(
            stalled_ms, (double)(ended_ms == RUN_UNKNOWN ? live_ms : ended_ms) -
                            (double)incident->began_ms);
    return (double)incident->idle_percent / 100 * stalled_ms / HOUR_MS;
}

/* Returns whether any of the run's incidents passed. */
static bool take_incidents(struct census *census, struct sieve *sieve,
                           const struct run *run, int64_t live_ms)
{
    size_t first = census->incident_count;

    for (size_t i = 0; i < run->incident_count; i++) {
        const struct run_incident *it = &run->incidents[i];
        bool inherits =
            !it->program.executable && run->program_count == 1 && !run->borrows;

        if (sieve_has_incident(sieve, it))
            census->incidents[census->incident_count++] =
                (struct census_incident){
                    .it = it,
                    .run_index = census->troubled_count,
                    .program = inherits ? run->programs[0] : it->program,
                    .core_hours = census_core_hours(it, live_ms),
                };
    }
    for (size_t i = first; i < census->incident_count; i++)
        census->incidents[i].run_incidents = census->incident_count - first;
    return census->incident_count > first;
}

struct census census_take(const struct catalog *catalog,
                          const struct filter *filter, struct arena *arena)
{
    struct sieve *sieve = sieve_create(catalog, filter, arena);
    struct census census = {
        .lexicon = &catalog->lexicon,
        .runs = arena_alloc(arena, catalog->run_count, sizeof(struct run *)),
        .incidents = arena_alloc(arena, catalog->incident_count,
                                 sizeof(struct census_incident)),
    };

    for (size_t i = 0; i < catalog->run_count; i++) {
        const struct run *run = catalog->runs[i];

        if (take_incidents(&census, sieve, run, filter->live_ms)) {
            census.runs[census.run_count++] =
                census.runs[census.troubled_count];
            census.runs[census.troubled_count++] = run;
        } else if (sieve_has_run(sieve, run)) {
            census.runs[census.run_count++] = run;
        }
    }
    return census;
}
