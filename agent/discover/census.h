/* census.h - finds the ranks among the descendants of a process.
 *
 * A scan may wait for a stuck read, up to a deadline, so it does not belong on
 * the event loop. One thread at a time. */
#ifndef AGENT_CENSUS_H
#define AGENT_CENSUS_H

#include "agent/discover/sighting.h"
#include "common/base/arena.h"

struct census;

struct census_result {
    struct arena *arena; /* holds the result itself */
    struct sighting *worlds;
    size_t world_count;
    /* A launcher that has run for a while, though no rank was ever found. Set
     * in one result only. */
    char *lone_launcher;
};

/* Copies job. */
struct census *census_create(pid_t root, const Pb__JobKey *job);

/* Accepts NULL. */
void census_destroy(struct census *census);

/* Returns all worlds, or NULL if nothing has changed since the last result.
 * The caller destroys the result's arena. */
struct census_result *census_scan(struct census *census, int64_t now_ms);

/* Likewise, but follows only these leads. */
struct census_result *census_check(struct census *census,
                                   const struct lead *leads, size_t count,
                                   int64_t now_ms);

#endif
