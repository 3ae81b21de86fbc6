/* census.h - finds the jobs and the ranks on a node, or among the descendants
 * of a process.
 *
 * A scan may wait for a stuck read, up to a deadline, so it does not belong on
 * the event loop. One thread at a time. */
#ifndef AGENT_CENSUS_H
#define AGENT_CENSUS_H

#include "agent/discover/profile.h"
#include "agent/discover/sighting.h"
#include "common/base/arena.h"

/* Of one user, not counting those that a cgroup bears out. */
#define CENSUS_MAX_JOBS_OF_USER 256

struct census;

/* A job that has processes on this node. */
struct presence {
    Pb__JobKey job;
    enum scheduler scheduler;
    bool contained; /* the scheduler's cgroup bears out the id and the uid */
    bool opted_out;
    bool first_node;
    pid_t oldest; /* of its processes */
    uint64_t start_ticks;
    struct profile *profile; /* may be NULL */
};

struct census_result {
    struct arena *arena; /* holds the result itself */
    struct sighting *worlds;
    size_t world_count;
    struct presence *jobs; /* none if the job is fixed */
    size_t job_count;
    /* A launcher that has run for a while, though no rank of the fixed job was
     * ever found. Set in one result only. */
    char *lone_launcher;
};

/* root is 0 for the whole node. All ranks belong to job, unless that is NULL.
 * Copies job and node, which is this node's name. */
struct census *census_create(pid_t root, const Pb__JobKey *job,
                             const char *node);

/* Also takes in the processes of that Slurm job which bear the fixed job's
 * mark. Copies slurm_job. Call before the first scan. */
void census_follow_mark(struct census *census, const char *slurm_job);

/* Accepts NULL. */
void census_destroy(struct census *census);

/* Returns all worlds and jobs, or NULL if nothing has changed since the last
 * result. The caller owns the result. */
struct census_result *census_scan(struct census *census, int64_t now_ms);

/* Likewise, but follows only these leads. */
struct census_result *census_check(struct census *census,
                                   const struct lead *leads, size_t count,
                                   int64_t now_ms);

/* Whether there is no job, and none is awaited. */
bool census_is_idle(const struct census *census);

void census_result_destroy(struct census_result *result);

#endif
